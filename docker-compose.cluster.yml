# Three KurrentDB nodes in place of one:
#   docker compose -f docker-compose.yml -f docker-compose.cluster.yml up --build
# It is a project of its own, so it starts with an empty journal and leaves the single node's alone.
name: outlive-cluster

x-cluster: &cluster
  KURRENTDB_CLUSTER_SIZE: '3'
  KURRENTDB_DISCOVER_VIA_DNS: 'false'

x-replica: &replica
  environment:
    JOURNAL_URL: esdb://172.30.240.11:2113,172.30.240.12:2113,172.30.240.13:2113?tls=false
  depends_on:
    kurrentdb-2: { condition: service_healthy }
    kurrentdb-3: { condition: service_healthy }

services:
  outlive-1: *replica
  outlive-2: *replica

  kurrentdb:
    networks:
      storage: { ipv4_address: 172.30.240.11 }
    environment:
      <<: *cluster
      KURRENTDB_REPLICATION_IP: 172.30.240.11
      KURRENTDB_ADVERTISE_HOST_TO_CLIENT_AS: 172.30.240.11
      KURRENTDB_GOSSIP_SEED: 172.30.240.12:2113,172.30.240.13:2113

  kurrentdb-2:
    extends: { file: docker-compose.yml, service: kurrentdb }
    volumes: ['journal-2:/var/lib/kurrentdb']
    networks:
      storage: { ipv4_address: 172.30.240.12 }
    environment:
      <<: *cluster
      KURRENTDB_REPLICATION_IP: 172.30.240.12
      KURRENTDB_ADVERTISE_HOST_TO_CLIENT_AS: 172.30.240.12
      KURRENTDB_GOSSIP_SEED: 172.30.240.11:2113,172.30.240.13:2113

  kurrentdb-3:
    extends: { file: docker-compose.yml, service: kurrentdb }
    volumes: ['journal-3:/var/lib/kurrentdb']
    networks:
      storage: { ipv4_address: 172.30.240.13 }
    environment:
      <<: *cluster
      KURRENTDB_REPLICATION_IP: 172.30.240.13
      KURRENTDB_ADVERTISE_HOST_TO_CLIENT_AS: 172.30.240.13
      KURRENTDB_GOSSIP_SEED: 172.30.240.11:2113,172.30.240.12:2113

networks:
  storage:
    ipam:
      # The other containers take their addresses from the upper half.
      config: [{ subnet: 172.30.240.0/24, ip_range: 172.30.240.128/25 }]

volumes:
  journal-2:
  journal-3:
