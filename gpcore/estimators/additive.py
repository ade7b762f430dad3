"""`GPClassifier`: rules, a law or a short sum of evolved terms, with no settings needed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gpcore.estimators import gaps
from gpcore.estimators.base import FormulaClassifier, Found, Training
from gpcore.estimators.budget import Budget
from gpcore.estimators.front import Front, Option, recounted
from gpcore.estimators.history import History
from gpcore.estimators.knowledge import checked_terms, given_sources, read_constraints
from gpcore.estimators.parameters import COMMON_CONSTRAINTS, one_of, plain_label, real, whole
from gpcore.estimators.rows import Observations, Rows, as_observations
from gpcore.estimators.written.reader import NumberedText, read_model
from gpcore.estimators.written.statements import read_statements
from gpcore.expression.definitions import read_primitives
from gpcore.expression.notation import unquoted
from gpcore.expression.tree import Node
from gpcore.model.encoding import Encoding, Feature, fit_encoding
from gpcore.model.formula import form_of
from gpcore.search.chooser import FORMS, search
from gpcore.search.forms.levels import FeatureOrigin, choose_features
from gpcore.search.forms.settings import FormSettings
from gpcore.search.sums.constraints import Constraints
from gpcore.search.sums.legibility import OVERHEAD
from gpcore.tables.words import match_name

PRIMITIVES = (
    *("add", "sub", "mul", "div", "square", "sqrt", "pow", "log", "exp"),
    *("sin", "cos", "abs", "min", "max", "less"),
)
ROWS_PER_CLASS = 100_000
MOST_CATEGORIES = 1000  # the commonest of a column; a model does not keep a list of ids


class GPClassifier(FormulaClassifier):
    """Rules or a law such as `kg/m^2 > 30` where they explain the labels, else a short sum.

    All are evolved, in the table's own units, and measured against a teacher made of far longer
    formulas. A term or a column stays only if it earns its penalty. `form_` says which form won,
    `terms_` lists the terms, and `front_` holds the other formulas. See docs/gpclassifier.md.

    Parameters
    ----------
    formula : str
        A model's text, as `export("text")` prints it or written by hand, or a bare condition such
        as "kg/m^2 > 30 and age > 50". Nothing is searched for. See docs/editing.md.
    form : "auto", "rules", "law", "sum" or "points"
        Any but "auto" gives the best of that form, even if another explains the labels better.
        A points table is made only on request, and for two classes.
    max_terms : int
        The most terms of a class's sum, conditions of rules or of a law, or items of points.
    primitives : sequence of str
        What terms are made of: names, or definitions such as "cube(a) = a*a*a".
        The sum itself needs "add" and "mul".
    max_nodes : int
        The most nodes in one class's formula, with every constant and weight counted.
    parsimony : float
        Scales what a node and a new column must earn. More gives a shorter, surer formula.
    monotonic_cst : dict or array-like
        1 where the probability of `classes_[1]` must never fall as a column rises, -1 where it
        must never rise, and 0 for neither; by name, or one for each column. Two classes only.
    interaction_cst : "no_interactions", "pairwise" or a list of lists of columns
        Which columns an evolved term may combine.
    terms : sequence of str
        Expressions, such as "debt / `net income`", that the formula must hold.
    weighting : "auto", "counts" or "relative"
        With "counts", every row is an observation, or as many as its `sample_weight`. With
        "relative", a weight adds no evidence, and nor does a copy of a row. "auto" asks the table.
    record_history : bool
        Keep `history_` and the models behind `staged_predict`. The fit then uses one thread.
    max_time, class_weight, n_jobs, verbose, random_state
        As for every estimator: see docs/estimators.md.
    """

    _rehearsal = "forms"
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **COMMON_CONSTRAINTS,
        "form": [one_of("auto", *FORMS)],
        "formula": [str, NumberedText, None],
        "max_terms": [whole(1), None],
        "parsimony": [real(0)],
        "monotonic_cst": [dict, "array-like", None],
        "interaction_cst": [one_of("no_interactions", "pairwise"), list, tuple, None],
        "terms": [list, tuple, None],
        "weighting": [one_of("auto", "counts", "relative")],
        "record_history": ["boolean"],
    }

    def __init__(
        self,
        *,
        formula: str | NumberedText | None = None,
        form: str = "auto",
        max_terms: int | None = None,
        primitives: Sequence[str] = PRIMITIVES,
        max_nodes: int = 120,
        parsimony: float = 1.0,
        monotonic_cst: Any = None,
        interaction_cst: Any = None,
        terms: Sequence[str] | None = None,
        weighting: str = "auto",
        record_history: bool = False,
        max_time: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        n_jobs: int | None = None,
        verbose: int | Callable[[float], object] = 0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.formula = formula
        self.form = form
        self.max_terms = max_terms
        self.primitives = primitives
        self.max_nodes = max_nodes
        self.parsimony = parsimony
        self.monotonic_cst = monotonic_cst
        self.interaction_cst = interaction_cst
        self.terms = terms
        self.weighting = weighting
        self.record_history = record_history
        self.max_time = max_time
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @property
    def form_(self) -> str:
        """Which form predicts: "rules", "law", "sum" or "points". A constant is a sum."""
        check_is_fitted(self)
        return form_of(self.model_.scorers)

    def refit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """A fitted copy with the same terms, and weights by maximum likelihood on these rows.

        Its `terms_` has 95% intervals and odds ratios. They ignore the search that chose the terms,
        so they are too sure of themselves on the rows that it saw. The rows of one of the `groups`,
        such as a person's, need not be independent. See docs/refit.md.
        """
        from gpcore.estimators.refitting import refit

        return refit(self, X, y, sample_weight, groups, self.weighting)

    def _encode(self, table: Any) -> Encoding:
        return fit_encoding(table, categories="code", flag_missing=True, most_codes=MOST_CATEGORIES)

    def _observations(self, rows: Rows) -> Observations:
        return as_observations(rows, self.weighting, ROWS_PER_CLASS)

    def _rows_per_class(self) -> int:
        return ROWS_PER_CLASS

    def _settings(self, constraints: Constraints, given: tuple[Node, ...]) -> FormSettings:
        names, definitions = read_primitives(self.primitives)
        if not {"add", "mul"} <= set(names):
            raise ValueError(
                "GPClassifier's formula is a weighted sum, so primitives must include "
                f"'add' and 'mul'; got {list(self.primitives)}."
            )
        for name, (_, body) in definitions.items():
            if body.size + OVERHEAD > self.max_nodes:
                raise ValueError(
                    f"A term with {name} needs {body.size + OVERHEAD} nodes, but max_nodes is "
                    f"{self.max_nodes}."
                )
        if given and self.form not in ("auto", "sum"):
            raise ValueError(
                f"Given terms are parts of a sum, so they cannot go with form={self.form!r}."
            )
        if len(given) > (self.max_terms or len(given)):
            raise ValueError(f"{len(given)} terms are given, but max_terms is {self.max_terms}.")
        if self.form in ("rules", "points") and "less" not in names:
            raise ValueError(
                f"{self.form.title()} are made of comparisons, so primitives must include 'less'."
            )
        if self.form == "points" and len(self.classes_) > 2:
            raise ValueError(
                f"A points table gives the risk of one of two classes, but there are "
                f"{len(self.classes_)}. Set one class against the rest, or ask for rules."
            )
        parts = [name for _, body in definitions.values() for name in body.operations]
        return FormSettings(
            tuple(name for name in (*names, *parts) if name not in definitions),
            int(self.max_nodes),
            float(self.parsimony),
            constraints,
            given,
            tuple(definitions.values()),
            bool(self.record_history),
            self.max_terms and int(self.max_terms),
            "sum" if given else self.form,
        )

    def _read(self, formula: str | NumberedText, training: Training) -> Found:
        for name in "terms", "monotonic_cst", "interaction_cst":
            if getattr(self, name) is not None:
                raise ValueError(f"A formula is taken as it is written, so {name} cannot apply.")
        said = read_statements(formula if isinstance(formula, str) else formula.text)
        own = [plain_label(label) for label in self.classes_]
        # The rows of a fold may lack a class that the text names. Such classes come last.
        if isinstance(formula, str):
            known = training.known_classes
            named = {match_name(unquoted(p.text), [*map(str, known)]) for p in said.labels}
            own += [label for label in known if label not in own and str(label) in named]
            labels = own
        else:
            own += [number for number in range(len(formula.labels)) if number not in own]
            labels = [formula.labels[number] for number in own]
        model, risk = read_model(
            said,
            labels,
            training.rows,
            training.encoding,
            read_primitives(self.primitives).definitions,
            may_reorder=isinstance(formula, str),
            may_be_law=self.form != "rules",
        )
        if self.form not in ("auto", form := form_of(model.scorers)):
            raise ValueError(f"form is {self.form!r}, but the formula has the form {form!r}.")
        options, whole = [Option(model.scorers, risk)], training.whole
        if whole is not training.rows:
            places = np.argsort(model.classes)[whole.labels]
            options = recounted(options, model.encoding, whole._replace(labels=places))
        classes = tuple(own[int(position)] for position in model.classes)
        model = replace(model, classes=classes, scorers=options[0].scorers)
        return Found(model.scorers, Front(options), 0, 0, written=model)

    def _search_all(self, training: Training, seed: int, budget: Budget) -> Found:
        if self.formula is not None:
            return self._read(self.formula, training)
        task, coded, terms = training.task, training.encoding, self.terms or ()
        definitions = read_primitives(self.primitives).definitions
        wanted, trees = given_sources(terms, training.rows.table, coded, definitions)
        features = choose_features(task, coded, self.parsimony, self.max_nodes, wanted)
        encoding = replace(coded, features=tuple(_feature(coded, s) for s in features.sources))
        constraints = read_constraints(
            self.monotonic_cst, self.interaction_cst, encoding, features.groups, len(self.classes_)
        )
        given = checked_terms(terms, trees, wanted, features, task, constraints, self.max_nodes)
        if self.record_history:  # whose seconds are those of one thread
            budget = replace(budget, threads=1)
        result, steps = search(task, features, self._settings(constraints, given), seed, budget)
        row, work = result.front.index(result.chosen), result.work
        sample = Rows(*task).sample(gaps.ROWS // len(self.classes_) + 1, seed)
        encoding, options = gaps.allowing_for_gaps(
            [Option(*member) for member in result.front],
            row,
            encoding,
            sample._replace(table=features.derive(sample.table)),
        )
        if training.whole is not training.rows:
            options = recounted(options, encoding, training.whole)
        histories = [History(steps)] if self.record_history else []
        counts = work.evaluations, work.rows_evaluated
        return Found(options[row].scorers, Front(options), *counts, histories, encoding)


def _feature(encoding: Encoding, source: FeatureOrigin) -> Feature:
    feature = encoding.features[source.feature]
    if source.level is None:
        return feature
    return Feature(
        feature.column, "indicator", encoding.columns[feature.column].categories[source.level]
    )
