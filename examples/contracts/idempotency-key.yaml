# An API that follows the IETF draft for the Idempotency-Key header, behind OAuth 2. Guarantee: idempotent.
namespace: example

principals:
  - { id: 'agent:example', roles: [agent], key: '${AGENT_KEY}' }

providers:
  payouts:
    type: http
    url: ${API_URL}
    oauth:
      tokenUrl: ${API_URL}/oauth/token
      clientId: outlive
      clientSecret: ${API_SECRET}
      scope: payouts

actions:
  payout:
    provider: payouts
    description: Pay an amount out to an account.
    params:
      type: object
      required: [account, amount]
      properties: { account: { type: string }, amount: { type: integer, minimum: 1 } }
    subject: 'payouts/{{ params.account }}'
    policy: [{ when: 'params.amount <= 5000', then: allow }]
    contract:
      request:
        path: /payouts
        json: { account: '{{ params.account }}', amount: '{{ params.amount }}', reference: '{{ operation.id }}' }
      # The draft wants the key in quotes, and leaves the retention to each API.
      idempotency: { header: Idempotency-Key, value: '"{{ operation.uuid }}"', retention: 24h }
      response:
        - { when: 'response.status == 201', finding: committed, id: response.body.id }
        - { when: 'response.status == 402', finding: failed, detail: response.body.title }
        - { when: 'response.status in [401, 429]', finding: retryable }
        # An earlier request under this key is still running (409), or had another body (422). It may take effect.
        - { when: 'response.status in [409, 422]', finding: unknown, detail: response.body.title }
      lookup:
        request: { path: /payouts, query: { account: '{{ params.account }}' } }
        records: response.body
        paging: link
        match: has(record.reference) && record.reference == operation.id
        id: record.id
