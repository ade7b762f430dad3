$schema: https://json-schema.org/draft/2020-12/schema
description: A study file. docs/studies.md explains each key.
type: object
additionalProperties: false
required: [datasets, methods]
properties:
  title: {type: string}
  seed: {type: integer, minimum: 0}
  row_order: {$ref: "#/$defs/row_order"}
  splitter:
    type: object
    additionalProperties: false
    required: [estimator]
    properties:
      estimator: {$ref: "#/$defs/import_path"}
      params: {$ref: "#/$defs/params"}
  failures: {enum: [stop, record]}
  predictions: {type: boolean}
  splits: {$ref: "#/$defs/count"}
  runs: {$ref: "#/$defs/count"}
  datasets:
    type: array
    minItems: 1
    items:
      if: {type: object}
      then:
        if: {required: [from]}
        then: {$ref: "#/$defs/replicated"}
        else: {$ref: "#/$defs/file"}
      else: {type: string}
  methods:
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/method"}
  metrics:
    type: array
    minItems: 1
    uniqueItems: true
    items:
      type: string
      pattern: '^\w+(\.\w+)*\Z'
      description: the name of a metric or a scorer, or an import path
  comparisons:
    type: array
    items: {type: array, minItems: 2, maxItems: 2, uniqueItems: true, items: {type: string}}
  report:
    description: Checked by gpcore/report/sections.schema.yaml.
    type: object

$defs:
  name:
    type: string
    pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}\Z'
    description: a name of up to 64 letters, digits, underscores, dots and hyphens
  import_path:
    type: string
    pattern: '^\w+(\.\w+)+\Z'
    description: an import path, such as sklearn.svm.SVC
  row_order: {title: row order, enum: [shuffled, file, each_run]}
  count: {type: integer, minimum: 1, maximum: 100000}
  seconds: {type: number, exclusiveMinimum: 0}
  params:
    type: object
    propertyNames: {type: string}
  rows: {type: integer, minimum: 2}
  sizes:
    type: [integer, array]
    minimum: 2
    minItems: 1
    uniqueItems: true
    items: {$ref: "#/$defs/rows"}
  replicated:
    type: object
    additionalProperties: false
    required: [from, replications, train_rows]
    properties:
      from: {type: string}
      name: {$ref: "#/$defs/name"}
      <<: &design
        replications: {$ref: "#/$defs/count"}
        train_rows: {$ref: "#/$defs/sizes"}
        test_rows: {$ref: "#/$defs/rows"}
        fresh_rows: {$ref: "#/$defs/rows"}
  file:
    type: object
    additionalProperties: false
    required: [target]
    dependentRequired:
      replications: [train_rows]
      train_rows: [replications]
      test_rows: [replications]
      fresh_rows: [replications]
    if: {required: [glob]}
    then:
      propertyNames:
        pattern: '^(?!(name|path|test|title)\Z)'
        description: a key that goes with `glob`
    else:
      required: [name, path]
      dependentRequired: {skip: [glob]}
    properties:
      <<: *design
      glob: {type: string, minLength: 1}
      skip: {type: array, items: {type: string}}
      test: {type: string}
      group: {type: string}
      name: {$ref: "#/$defs/name"}
      path: {type: string}
      target: {type: string}
      drop: {type: array, items: {type: string}}
      categorical: {type: array, items: {type: string}}
      verbatim: {type: array, items: {type: string}}
      use: {type: array, items: {type: string}}
      sheet: {type: string}
      encoding: {type: string}
      missing: {type: [array, string, number], items: {type: [string, number]}}
      decimal: {title: decimal mark, enum: [point, comma]}
      dates: {title: order of dates, enum: [day-first, month-first]}
      positive: {type: [string, number, boolean]}
      split: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      title: {type: string}
      credit: {type: string}
  method:
    type: object
    additionalProperties: false
    required: [estimator]
    properties:
      estimator: {$ref: "#/$defs/import_path"}
      row_order: {$ref: "#/$defs/row_order"}
      environment: {type: string, minLength: 1}
      label: {type: string}
      labels: {type: object, additionalProperties: {type: string}}
      input: {title: input, enum: [raw, normalised, standardised]}
      params: {$ref: "#/$defs/params"}
      sweep:
        $ref: "#/$defs/params"
        additionalProperties: {type: array, minItems: 1, uniqueItems: true}
      tune: {type: [string, array], items: {type: string}, minItems: 1}
      datasets:
        type: array
        minItems: 1
        uniqueItems: true
        items: {if: {type: object}, then: {$ref: "#/$defs/replicated"}, else: {type: string}}
      splits: {$ref: "#/$defs/count"}
      runs: {$ref: "#/$defs/count"}
      seconds: {$ref: "#/$defs/seconds"}
      auxiliary: {type: boolean}
      overrides:
        type: object
        additionalProperties:
          type: object
          additionalProperties: false
          properties:
            splits: {$ref: "#/$defs/count"}
            runs: {$ref: "#/$defs/count"}
            seconds: {$ref: "#/$defs/seconds"}
            params: {$ref: "#/$defs/params"}
