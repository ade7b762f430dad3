$schema: https://json-schema.org/draft/2020-12/schema
description: config/config.yaml and --config. The study to run, and how much of it.
type: object
additionalProperties: false
required: [study]
properties:
  study:
    description: A name in config/studies, or the path of a study file.
    type: string
  splits: {type: [integer, "null"], minimum: 1}
  runs: {type: [integer, "null"], minimum: 1}
  datasets:
    description: A list of names, or names joined by commas.
    type: [array, string, "null"]
    items: {type: string}
    minItems: 1
    minLength: 1
