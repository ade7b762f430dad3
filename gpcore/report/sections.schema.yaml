$schema: https://json-schema.org/draft/2020-12/schema
description: The optional sections of a report. Each key gives a role to one of the study's methods.
type: object
additionalProperties: false
properties:
  vicinal:
    description: Empirical against vicinal risk, beside the numbers of Ni and Rockett.
    type: object
    additionalProperties: false
    required: [erm, vrm]
    dependentRequired: {replicated_erm: [replicated_vrm], replicated_vrm: [replicated_erm]}
    properties:
      erm: {type: string, description: The method with sigma2 = 0.}
      vrm: {type: string, description: The method that tunes sigma2 or sets it.}
      replicated_erm: {type: string, description: A twin of erm on independent replications.}
      replicated_vrm: {type: string, description: A twin of vrm on the same.}
      picking:
        description: Methods on replications with fresh rows, to judge a pick from the front.
        type: array
        items: {type: string}
      replicated_stages:
        description: Twins of the stages on replications of one problem.
        type: array
        items: {type: string}
      fine_sweep: {type: string, description: A method that sweeps sigma2 finely.}
      stages:
        description: Methods that sweep sigma2 on generated data, from the smallest budget up.
        type: array
        items: {type: string}
      speed_ups:
        description: Methods like vrm but for their speed-ups, to compare with it at the same sigma2.
        type: array
        uniqueItems: true
        items: {type: string}
      variants:
        description: Methods with another vicinity or complexity, to compare in the same way.
        type: array
        uniqueItems: true
        items: {type: string}
      histograms:
        description: Data sets on which to show the spread over runs.
        type: array
        items: {type: string}
  coevolution:
    description: Pareto coevolution and its baselines, beside the numbers of Lemczyk and Heywood.
    type: object
    additionalProperties: false
    required: [pgpc]
    properties:
      pgpc: {type: string}
      literal: {type: string}
      improved: {type: string}
      regular: {type: string}
      dss: {type: string}
      random: {type: string}
      cycling: {type: string}
      balanced: {type: string}
      balanced_improved: {type: string}
      file_order:
        description: For any role above, a twin of its method that keeps the file's order of rows.
        type: object
        required: [pgpc]
        propertyNames:
          enum: [pgpc, literal, improved, regular, dss, random, cycling, balanced, balanced_improved]
        additionalProperties: {type: string}
      variants:
        description: Methods with other operators or points, to compare with pgpc.
        type: array
        uniqueItems: true
        items: {type: string}
      archives:
        description: Methods with record_history. The others are compared with the first.
        type: array
        items: {type: string}
  contest:
    description: One method against all the others.
    type: object
    additionalProperties: false
    required: [method]
    properties:
      method: {type: string}
      groups:
        description: Groups of data sets that are averaged and ranked apart. By default, one of all.
        type: array
        items:
          type: object
          additionalProperties: false
          required: [title, datasets]
          properties:
            title: {type: string}
            datasets: {type: array, items: {type: string}}
            metric: {enum: [test_error, balanced_accuracy]}
            note: {type: string}
      short:
        description: Methods with small models, to set beside members of the method's front.
        type: array
        uniqueItems: true
        items: {type: string}
      caveat: {type: string, description: "Printed with the answer, such as which rivals were cut down."}
      design: {type: string, description: Says which data the method's design was tuned on.}
      held_out:
        description: Data sets that played no part in designing the method.
        type: array
        items: {type: string}
  showcase:
    description: Formulas beside the answer, with their decision boundaries if there are two attributes.
    type: object
    additionalProperties: false
    required: [dataset, methods]
    properties:
      dataset: {type: string}
      methods: {type: array, minItems: 1, maxItems: 4, uniqueItems: true, items: {type: string}}
