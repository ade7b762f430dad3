$schema: https://json-schema.org/draft/2020-12/schema
description: config/config.yaml and --config. The study to run, and how much of it.
type: object
additionalProperties: false
required: [study]
properties:
  study:
    description: A name in config/studies, or the path of a study file.
    type: string
  seed: {type: [integer, "null"], minimum: 0}
  failures: {enum: [stop, record]}
  splits: {type: [integer, "null"], minimum: 1, maximum: 100000}
  runs: {type: [integer, "null"], minimum: 1, maximum: 100000}
  datasets: {$ref: "#/$defs/names"}
  methods: {$ref: "#/$defs/names"}
  own:
    description: Settings for rules of your own. gpcore does not read them.
    type: object

$defs:
  names:
    description: A list of names, or names joined by commas.
    type: [array, string, "null"]
    items: {type: string}
    minItems: 1
    minLength: 1
