# A set-up that chaingrade wrote. It holds all that "chaingrade apply" or "serve" needs, beside the chain or agent and a server.
# After an edit, the measured rate no longer holds: measure it again with "chaingrade run --setup".
format: 1
model: granite3.3:2b
temperature: 0
think: false
max-tokens: 700
context: 4096
steps:
  extract_dates:
    mitigation: repair
  extract_items:
    mitigation: example,constrain,split,repair
    examples: 8
    example:
      - data: "- Connecting flight: 7,266.00 THB"
        answer: '{"last":"THB","kind":"expense","items":[{"description":"Connecting flight","amount":7266,"currency":"THB"}]}'
      - data: "Total: USD 1 248.73"
        answer: '{"last":"248.73","kind":"total","items":[]}'
      - data: "Intercity train ticket: 19639.00 THB VOIDED"
        answer: '{"last":"VOIDED","kind":"voided","items":[]}'
      - data: "Computer mouse: $55.49"
        answer: '{"last":"$55.49","kind":"expense","items":[{"description":"Computer mouse","amount":55.49,"currency":"USD"}]}'
      - data: Airport taxi | €58.73
        answer: '{"last":"€58.73","kind":"expense","items":[{"description":"Airport taxi","amount":58.73,"currency":"EUR"}]}'
      - data: "- Metro tickets: ฿2,928.00"
        answer: '{"last":"฿2,928.00","kind":"expense","items":[{"description":"Metro tickets","amount":2928,"currency":"THB"}]}'
      - data: "Lakeside hotel stay: ฿24 245.00 VOIDED"
        answer: '{"last":"VOIDED","kind":"voided","items":[]}'
      - data: Tuk-tuk ride | €77.79 VOIDED
        answer: '{"last":"VOIDED","kind":"voided","items":[]}'
      - data: "Museum admission fee: ฿1357.00"
        answer: '{"last":"฿1357.00","kind":"expense","items":[{"description":"Museum admission fee","amount":1357,"currency":"THB"}]}'
  categorize:
    mitigation: constrain,repair
  request_rates:
    mitigation: code
  convert_amounts:
    mitigation: code
  sum_categories:
    mitigation: code
  policy_check:
    mitigation: code
  final_summary:
    mitigation: code
measured:
  chain: expense
  prompts: d5759d2c76a3e487
  digests:
    granite3.3:2b: c900da821772be5e588a003df318f2cd2097043a258b62d27ece7fdb6629493e
  taught-texts:
    - 2b1bb8282d72
    - 7521b68343ec
    - 1a8b95992686
    - 3d091b028e04
    - a314d2e03ce3
    - d8b36ab472bb
    - 18dde16606b0
    - bca4485008b4
    - d01fff0e7b5d
    - d9cb30f462e6
    - a8658618be5d
    - 959df63fbf93
    - 515eda8d4e83
    - 8a5a2fb228e9
    - cb62156a584d
    - 43f0b2b32a53
    - a7581649cf0c
    - 78609dd5f5f4
    - 0699d0904ab9
    - d314e3a0c9dc
    - ef73392e06cb
    - dcaf5a89a2de
    - 73bc03377773
    - 3ae16381e645
    - 531865bab61b
    - 5d6e3d3c7bcd
    - c5056c2e85dc
    - ce6b24e12f22
    - b04d3c2ccbd6
    - 4d925a7adafb
    - 8b8135252005
    - ce7dba7e340c
    - 6ef1473d850a
    - d21a3ef33e16
    - 58f7320cf630
    - d54bcc93bc84
    - c3ed1b11cde1
    - 593289ca1c58
    - 2c653d349338
    - edec9b7015e5
    - 9452b73ec4c1
    - fea4fee8898c
  taught-seeds:
    - 80023656
    - 567701180
  checksum: cc4e839720104
