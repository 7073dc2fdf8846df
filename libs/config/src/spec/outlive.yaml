# Every section, with few defaults overridden.
namespace: acme-prod
clockSkew: 250ms

principals:
  - { id: 'agent:support', roles: [agent], key: '${AGENT_KEY}', actions: [credit] }
  - { id: 'user:lead', roles: [approver, operator], key: lead-key-0123456789 }

providers:
  billing:
    type: http
    url: http://127.0.0.1:9000/v1/
    headers: { Authorization: 'Bearer ${BILLING_TOKEN}' }
    concurrency: 8

actions:
  credit:
    provider: billing
    description: Credit a customer's account, in €.
    params:
      type: object
      required: [account, amount]
      properties:
        account: { type: string }
        amount: { type: integer, minimum: 1 }
    subject: 'account/{{ params.account }}'
    policy:
      - { when: 'params.amount <= 5000', then: allow }
      - { when: 'params.amount <= 100000', then: require_approval, approvalTtl: 2h }
    contract:
      version: '2026-01'
      timeout: 5s
      request:
        method: POST
        path: '/accounts/{{ params.account }}/credits'
        json: { amount: '{{ params.amount }}', reference: '{{ operation.id }}' }
      idempotency:
        header: Idempotency-Key
        retention: 24h
      response:
        - { when: 'response.status == 201', finding: committed, id: response.body.id }
      lookup:
        request: { method: GET, path: /credits, query: { cursor: '{{ cursor }}' } }
        records: response.body.data
        cursor: response.body.next
        match: record.reference == operation.id
        id: record.id
        finding: committed
      preflight:
        request: { path: '/accounts/{{ params.account }}' }
        state: { status: response.body.status, balance: response.body.balance }
        require: [{ that: "state.status == 'active'", else: The account is closed. }]
        unchanged: [balance]
