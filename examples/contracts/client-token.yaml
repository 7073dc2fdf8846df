# An API that takes a client token in the body, in the style of AWS, and has no lookup. Guarantee: idempotent.
# Outlive does not sign requests, so AWS itself takes a signing gateway in front of it, or a module.
namespace: example

principals:
  - { id: 'agent:example', roles: [agent], key: '${AGENT_KEY}' }

providers:
  compute:
    type: http
    url: ${API_URL}
    headers: { X-Api-Key: '${API_SECRET}' }

actions:
  create_volume:
    provider: compute
    description: Create a storage volume.
    params:
      type: object
      required: [size]
      properties: { size: { type: integer, minimum: 1, description: In GiB. } }
    policy: [{ when: 'params.size <= 100', then: allow }]
    contract:
      request:
        path: /volumes
        json: { Size: '{{ params.size }}', ClientToken: '{{ operation.uuid }}' }
      # Without a `header`, the request carries the key itself.
      idempotency: { retention: 8h }
      response:
        - { when: 'response.status == 200', finding: committed, id: response.body.VolumeId }
        # These share a status with IdempotentParameterMismatch, which says nothing of an earlier request.
        - { when: "response.status == 400 && response.body.__type == 'ThrottlingException'", finding: retryable }
        - when: "response.status == 400 && response.body.__type == 'ValidationException'"
          finding: failed
          detail: response.body.message
