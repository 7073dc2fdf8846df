# An email API with neither a key nor a lookup. Guarantee: at-most-once. After a lost answer an operator
# looks for the operation's id in the provider's own log, and resolves it.
namespace: example

principals:
  - { id: 'agent:example', roles: [agent], key: '${AGENT_KEY}' }

providers:
  mail:
    type: http
    url: ${API_URL}
    headers: { X-Api-Key: '${API_SECRET}' }

actions:
  send_email:
    provider: mail
    description: Send one email.
    params:
      type: object
      required: [to, subject, text]
      properties: { to: { type: string, format: email }, subject: { type: string }, text: { type: string } }
    policy: [{ when: "params.to.endsWith('@example.com')", then: allow }, { then: require_approval }]
    contract:
      request:
        path: /messages
        json:
          to: '{{ params.to }}'
          subject: '{{ params.subject }}'
          text: '{{ params.text }}'
          tags: ['{{ operation.id }}']
      response:
        # The effect is that the provider has taken the message. `pending` would need a way to ask what came of it.
        - { when: 'response.status == 202', finding: committed, id: "response.headers['x-message-id']" }
        - { when: 'response.status == 400', finding: failed, detail: response.body.error }
        - { when: 'response.status == 429', finding: retryable }
