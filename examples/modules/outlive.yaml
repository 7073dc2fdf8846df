# Credits an account in PostgreSQL, through ledger.mjs. Create the tables of schema.sql first.
namespace: example

principals:
  - { id: 'agent:example', roles: [agent], key: '${AGENT_KEY}' }

providers:
  ledger:
    type: module
    path: ledger.mjs
    settings: { url: '${LEDGER_URL}' }
    concurrency: 10 # the size of the module's pool

actions:
  credit:
    provider: ledger
    description: Credit an account in the ledger.
    params:
      type: object
      required: [account, amount]
      properties: { account: { type: string }, amount: { type: integer, minimum: 1 } }
    subject: 'ledger/{{ params.account }}'
    policy: [{ when: 'params.amount <= 5000', then: allow }]
    contract:
      # The unique operation_id is the key, for as long as the rows of `credits` are kept.
      idempotency: { retention: 365d }
      lookup: {}
