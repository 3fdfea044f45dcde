groups:
  - name: odradek
    rules:
      - alert: BrokerDown
        expr: up{job="odradek"} == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} does not answer'

      - alert: NoSingleController
        expr: sum by (job) (kafka_controller_kafkacontroller_activecontrollercount) != 1
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: 'The cluster has {{ $value }} controllers'

      - alert: OfflinePartitions
        expr: kafka_controller_kafkacontroller_offlinepartitionscount > 0
        for: 15s
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} partitions have no leader'

      - alert: UnderMinIsrPartitions
        expr: kafka_server_replicamanager_underminisrpartitioncount > 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} partitions led by {{ $labels.instance }} refuse writes with acks=all'

      - alert: UnderReplicatedPartitions
        expr: kafka_server_replicamanager_underreplicatedpartitions > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} partitions led by {{ $labels.instance }} have a replica out of sync'

      - alert: OfflineLogDirectory
        expr: kafka_log_logmanager_offlinelogdirectorycount > 0
        labels: { severity: critical }
        annotations:
          summary: 'A log directory of {{ $labels.instance }} has failed'

      - alert: DamagedReplicas
        expr: odradek_log_damagedreplicas > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} replicas on {{ $labels.instance }} are still damaged: run odradek repair'

      - alert: ReplicaFetcherFailing
        expr: kafka_server_replicafetchermanager_failedpartitionscount > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} has stopped replicating {{ $value }} partitions'

      - alert: UncleanLeaderElection
        expr: increase(kafka_controller_controllerstats_uncleanleaderelections_total[10m]) > 0
        labels: { severity: critical }
        annotations:
          summary: 'A leader was elected that may lack acknowledged records'

      - alert: ZooKeeperSessionExpired
        expr: increase(kafka_server_sessionexpirelistener_zookeeperexpires_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} lost its ZooKeeper session'

      - alert: ZooKeeperUnreachable
        expr: odradek_zookeeper_session_live == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot reach ZooKeeper'
