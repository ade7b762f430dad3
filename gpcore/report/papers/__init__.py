"""The sections that repeat one paper each, and the rule by which they judge its claims."""
