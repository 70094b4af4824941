# A set-up that chaingrade wrote. It holds all that "chaingrade apply" needs, beside the chain and a server.
# After an edit, the measured rate no longer holds: measure it again with "chaingrade run --setup".
format: 1
model: smollm3:3b
temperature: 0
think: false
max-tokens: 700
context: 4096
steps:
  extract_dates:
    mitigation: example
    examples: 3
    example:
      - data: |
          Reimbursement request
          Name: Hiro Tan
          Purpose: Partner workshop
          Trip: 2026-06-13 to 2026-06-16

          Airport taxi | €58.73
          Vegetarian restaurant | €175.30
          Sushi dinner | THB 4 853.00
          Motel room | ฿11 942.00
          Whiteboard markers | 2 634.00 THB
        answer: '{"start":"2026-06-13","end":"2026-06-16"}'
      - data: |
          Expense claim
          Claimant: Amara Ito
          Purpose: Partner workshop
          Travel dates: from 04 Nov 2026 until 12 Nov 2026

          - Rental car: $458.46
          - Connecting flight: 7,266.00 THB
          - Printer paper: EUR 55.28
          - Flip chart pads: 16.14 USD
          - Metro tickets: ฿2,928.00
          - Soup and bread: USD 8.90
          - Training course fee: USD 189.18
        answer: '{"start":"2026-11-04","end":"2026-11-12"}'
      - data: |
          Reimbursement request
          Claimant: Dmitri Lim
          Purpose: Regional planning
          Travel dates: from February 20, 2026 until March 1, 2026

          Dim sum brunch: 188.27 USD
          Team dinner: 193.94 EUR
          Ring binders: 629.00 THB
          Business hotel stay: THB 11 738.00
          USB cable: $79.27
        answer: '{"start":"2026-02-20","end":"2026-03-01"}'
  extract_items:
    mitigation: ground
  categorize:
    mitigation: none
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
    smollm3:3b: a376b60f570547393fc64ea8ba7bf60581bc93b1bf130151af087fc37133c932
  taught-texts:
    - a7070fb92186
    - a2cb288b2221
    - "496720563320"
    - "3e3044948968"
    - d40a6196e957
    - f66480effc2e
    - ad14b8fd6399
    - 0029b4e234d4
    - 3be55fe130a8
    - 8bded36ae045
    - f2c9f00c40c0
    - e4f20bff20b7
    - 32f8b87fa1a2
    - 49d32d8c113b
    - 833a13156373
    - 9cf21f678227
    - a4af141a893e
    - 20b2ff9dcffe
    - cbe11057ec39
    - c5d83ad4c2a5
    - f3f3faea581a
    - 07a99c6b0773
    - 61b5a76b1377
    - a6dc83579d92
    - 735babfeebb5
    - 761339d57ef6
    - 4ed3e3ee1a81
    - 674ce67fd8fb
    - f0022abc3407
    - 5bd8f6c954e5
    - 4f5af2b91a59
    - decb0929f93d
    - a9732da578ef
    - fb8c0f4db892
    - 46e1c7b938ab
    - 6cce7418b0ed
  taught-seeds:
    - 80023656
    - 567701180
