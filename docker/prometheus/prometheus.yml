# Scrapes the brokers of either compose file from the host:
#   prometheus --config.file=docker/prometheus/prometheus.yml
# From a container on their network, the targets are kafka1:9404, kafka2:9404 and kafka3:9404.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: odradek
    static_configs:
      - targets: ['127.0.0.1:9404', '127.0.0.1:9405', '127.0.0.1:9406']
