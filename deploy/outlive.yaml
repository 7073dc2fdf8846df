# What the replicas of docker-compose.yml run. Put your own providers and actions in place of these.
# Inside the container; the host publishes it on loopback only.
listen: 0.0.0.0:7411
journal: ${JOURNAL_URL}
views: ${VIEWS_URL}
namespace: ${NAMESPACE}

principals:
  - { id: 'agent:support', roles: [agent], key: '${AGENT_KEY}' }
  - { id: 'user:lead', roles: [approver, operator, admin], key: '${LEAD_KEY}' }

providers:
  billing:
    type: http
    url: ${BILLING_URL}
    headers: { Authorization: 'Bearer ${BILLING_TOKEN}' }

actions:
  credit:
    provider: billing
    description: Credit a customer's account, in cents.
    params:
      type: object
      required: [account, amount]
      properties: { account: { type: string }, amount: { type: integer, minimum: 1 } }
    subject: 'account/{{ params.account }}'
    policy:
      - { when: 'params.amount <= 5000', then: allow }
      - { when: 'params.amount <= 100000', then: require_approval }
    # With neither a provider key nor a lookup, this assumes nothing about the provider: a lost answer goes to a person.
    contract:
      request:
        method: POST
        path: '/accounts/{{ params.account }}/credits'
        json: { amount: '{{ params.amount }}', reference: '{{ operation.id }}' }
      response:
        - { when: 'response.status == 201', finding: committed, id: response.body.id }
