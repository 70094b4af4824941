# The published results. docs/results.md says how to run it, and what came out.
out: .
docs: 16
cells:
  - { model: smollm2:360m, mitigations: [none, retry, verify, guard, constrain] }
  - { model: smollm2:1.7b, mitigation: none }
  - { model: smollm2:1.7b, mitigation: "example,constrain,code", docs: 40 }
