# The published results. docs/results.md says how to run it, and what came out.
out: .
docs: 16
cells:
  - { models: [smollm3:3b, granite3.3:2b], mitigations: [none, retry, verify] }
  - model: smollm2:360m
    mitigations: [none, retry, verify, guard, lessons, constrain, example]
    lessons: lessons-360m.md
  - model: smollm2:1.7b
    mitigations: [none, retry, verify, guard, lessons, constrain, example]
    lessons: lessons-1.7b.md
  - { model: smollm2:1.7b, mitigation: "example,constrain,code", docs: 40 }
  - { model: smollm2:135m, mitigation: none }
  - { models: [smollm3:3b, granite3.3:2b, smollm2:360m, smollm2:1.7b], hard: true }
