# For `promtool test rules`. Every series is healthy for five minutes, and then goes wrong.
rule_files: [../../docker/prometheus/alerts.yml]
evaluation_interval: 15s

tests:
  - interval: 1m
    input_series:
      - series: up{job="odradek",instance="kafka1"}
        values: 1x4 0x5
      - series: kafka_controller_kafkacontroller_activecontrollercount{job="odradek",instance="kafka1"}
        values: 1x4 0x5
      - series: kafka_controller_kafkacontroller_offlinepartitionscount{job="odradek",instance="kafka1"}
        values: 0x4 2x5
      - series: kafka_server_replicamanager_underminisrpartitioncount{job="odradek",instance="kafka1"}
        values: 0x4 2x5
      - series: kafka_server_replicamanager_underreplicatedpartitions{job="odradek",instance="kafka1"}
        values: 0x4 2x5
      - series: kafka_log_logmanager_offlinelogdirectorycount{job="odradek",instance="kafka1"}
        values: 0x4 1x5
      - series: kafka_server_replicafetchermanager_failedpartitionscount{job="odradek",instance="kafka1"}
        values: 0x4 2x5
      - series: kafka_controller_controllerstats_uncleanleaderelections_total{job="odradek",instance="kafka1"}
        values: 0x4 1x5
      - series: kafka_server_sessionexpirelistener_zookeeperexpires_total{job="odradek",instance="kafka1"}
        values: 0x4 1x5
      - series: odradek_zookeeper_session_live{job="odradek",instance="kafka1"}
        values: 1x4 0x5
      - series: odradek_log_damagedreplicas{job="odradek",instance="kafka1"}
        values: 0x4 2x5
      # Repaired within a minute.
      - series: odradek_log_damagedreplicas{job="odradek",instance="kafka2"}
        values: 0x8 1 0
    promql_expr_test:
      - { expr: ALERTS, eval_time: 4m, exp_samples: [] }
    alert_rule_test:
      - alertname: BrokerDown
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: critical, job: odradek, instance: kafka1 }
            exp_annotations: { summary: 'kafka1 does not answer' }
      - alertname: NoSingleController
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: critical, job: odradek }
            exp_annotations: { summary: 'The cluster has 0 controllers' }
      - alertname: OfflinePartitions
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: critical, job: odradek, instance: kafka1 }
            exp_annotations: { summary: '2 partitions have no leader' }
      - alertname: UnderMinIsrPartitions
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: critical, job: odradek, instance: kafka1 }
            exp_annotations: { summary: '2 partitions led by kafka1 refuse writes with acks=all' }
      - alertname: UnderReplicatedPartitions
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: warning, job: odradek, instance: kafka1 }
            exp_annotations: { summary: '2 partitions led by kafka1 have a replica out of sync' }
      - alertname: OfflineLogDirectory
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: critical, job: odradek, instance: kafka1 }
            exp_annotations: { summary: 'A log directory of kafka1 has failed' }
      - alertname: DamagedReplicas
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: critical, job: odradek, instance: kafka1 }
            exp_annotations: { summary: '2 replicas on kafka1 are still damaged: run odradek repair' }
      - alertname: ReplicaFetcherFailing
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: warning, job: odradek, instance: kafka1 }
            exp_annotations: { summary: 'kafka1 has stopped replicating 2 partitions' }
      - alertname: UncleanLeaderElection
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: critical, job: odradek, instance: kafka1 }
            exp_annotations: { summary: 'A leader was elected that may lack acknowledged records' }
      - alertname: ZooKeeperSessionExpired
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: warning, job: odradek, instance: kafka1 }
            exp_annotations: { summary: 'kafka1 lost its ZooKeeper session' }
      - alertname: ZooKeeperUnreachable
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: critical, job: odradek, instance: kafka1 }
            exp_annotations: { summary: 'kafka1 cannot reach ZooKeeper' }
