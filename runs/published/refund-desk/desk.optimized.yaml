# A set-up that chaingrade wrote. It holds all that "chaingrade apply" or "serve" needs, beside the chain or agent and a server.
# After an edit, the measured rate no longer holds: measure it again with "chaingrade run --setup".
format: 1
model: smollm3:3b-tools
temperature: 0
think: false
mitigation: constrain,repair
steps:
  handle_refund:
    when:
      opening: You handle refund requests. Look up the order, then the policy for its category. After the return days, refund nothing. Otherwise refund the price, less the fee if the customer has opened the item. Issue the refund if one is due, and answer with its amount.
      tools: get_policy,issue_refund,lookup_order
      schema: refund
    mitigation: constrain,repair
  after_lookup_order:
    when:
      opening: You handle refund requests. Look up the order, then the policy for its category. After the return days, refund nothing. Otherwise refund the price, less the fee if the customer has opened the item. Issue the refund if one is due, and answer with its amount.
      tools: get_policy,issue_refund,lookup_order
      schema: refund
      after: lookup_order
    mitigation: constrain,repair
  after_get_policy:
    when:
      opening: You handle refund requests. Look up the order, then the policy for its category. After the return days, refund nothing. Otherwise refund the price, less the fee if the customer has opened the item. Issue the refund if one is due, and answer with its amount.
      tools: get_policy,issue_refund,lookup_order
      schema: refund
      after: get_policy
    think: true
    mitigation: repair
  after_issue_refund:
    when:
      opening: You handle refund requests. Look up the order, then the policy for its category. After the return days, refund nothing. Otherwise refund the price, less the fee if the customer has opened the item. Issue the refund if one is due, and answer with its amount.
      tools: get_policy,issue_refund,lookup_order
      schema: refund
      after: issue_refund
    mitigation: constrain,repair
  other:
    mitigation: constrain,repair
measured:
  chain: desk
  prompts: 28cb022d4dbe50df
  digests:
    smollm3:3b-tools: bf32668772effca2aa8487bb6620d0140eafb0a99659e61f2d5ea1b9665bb8f6
  taught-texts:
    - 9a74bdc472d8_7f990bf9c863_292f1dfc835f_e3b0c44298fc_d84d5364ae38_a8ae95eeca0f_8467e211dd6e
    - 4d3a09433eb0_091a27a5b2ab_ac76c9666179_120e52d7b556_732588b19851_64e7eec5d6d9_6342f2f83833
    - b31516bd57bd_a2a8c06ad380_f1edc206dc1b_1b95c8a0dad1_60caf9f9ec31_278c51c6b57d_343595182ff8
    - a91b3e7b8f90_0be4855f6067_5d1000d71cf2_e3b0c44298fc_9e3284866ce2_c664651e8a54_fbf3eb5c8408
    - 5a3f5ecc846b_032a091facbf_b06bf4be3aa5_e3b0c44298fc_870ba77a8a77_5ad86e1ea861_be568e3c982c
    - 2c456e31c422_6184625e30d8_cbc4aa4c9a34_e3b0c44298fc_9e3284866ce2_c664651e8a54_fbf3eb5c8408
    - c547930fb16b_7f990bf9c863_08d6e55a3278_e3b0c44298fc_154eb0976880_802d03ac753e_4d98cc803b62
    - 773c2aa85d8b_cd9f9c67c50a_a0684de9aad9_e3b0c44298fc_0442e37cf166_b33fbf8f5e33_bf23a5934ca6
    - 9562cdac4fb1_cd9f9c67c50a_74958945a40a_e3b0c44298fc_3a882abfdacd_7a0d05d73c6c_350566a60646
    - b6c6de98a783_7f990bf9c863_2a424b57ae90_e3b0c44298fc_300a9ba85546_17c1ef1f62cd_cddcda39333c
    - fa7caa14383d_7f990bf9c863_f9a855f809e8_e3b0c44298fc_01a970a9e548_bb85eadf5534_03f7831bd033
    - 2c93eac41116_ceabe0703864_5a9176c3acf3_e3b0c44298fc_a4107db52549_1c9cccf83b77_653acd0f42c4
    - 55c28a13cde5_7f990bf9c863_2bea76816e01_3d80025e7a47_762adfd01572_b03cc04118dc_bc2a10c5a512
    - 1ef2a74bb74f_8e70afe490b7_0f4a43258a83_e3b0c44298fc_1c4892683f84_cbd76b817fbc_2b399c801dbb
    - 130af4273620_5fda5793b120_72ebaf2bfef2_e3b0c44298fc_1da15bbe41b1_c0f3a7f6193b_cddcda39333c
    - 0b2f633418b3_a28b839fadf3_a58992544d09_e3b0c44298fc_31b5073b8981_69da00f5be0d_f1751b0923d4
    - b0be6afeafa1_7f990bf9c863_e275529c123e_e3b0c44298fc_b9624090bbbe_c75eaee20e41_2e6509d149e3
    - b8eb33c613c8_7f990bf9c863_695fa28be881_febdc00125b0_6907d834aa93_a1ee917aa6d5_886f081942a6
    - 7352696e83d5_0d964f5e49d2_698cce4dd6af_95247ada49d2_b8a577bf4393_1f0daa2fca35_754b35c3878e
    - 76e1b5523e88_7f990bf9c863_e2bc958c4173_413796c28a95_4e3afd107d30_16c5194519e9_deccf8b5360e
    - 8045eccf2082_c955f3826260_bcf6ad98f6cf_e3b0c44298fc_99e2fadab089_e3344e31b1f2_48a77c2a18f1
    - ee359637adfe_0e5a0b069ed1_3910584747fe_9509368b9a51_9c5376f27bee_67e2c677e226_d6acde5e95cb
    - 2045d4c8d965_f132d5df5232_84f6e87debb6_e3b0c44298fc_f827401adf51_c336465a930e_b7546892eb67
    - 026a3bf993a3_7f990bf9c863_354a57e92463_e3b0c44298fc_75778b563529_38138dc49a4b_c30172573fed
  taught-seeds: []
  figures:
    handle_refund:
      calls: 40
      repaired: 0
      errors: 0
      seconds: 534.095
    after_lookup_order:
      calls: 24
      repaired: 0
      errors: 0
      seconds: 306.459
    after_get_policy:
      calls: 24
      repaired: 3
      errors: 0
      seconds: 4401.338
    after_issue_refund:
      calls: 4
      repaired: 0
      errors: 0
      seconds: 65.231
  checksum: cc7ad1e0635bf
