import com.fasterxml.jackson.databind.ObjectMapper;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;

/** BrowseCluster BOOTSTRAP TOPIC: asks what a web UI asks while a group reads the topic, and prints it as JSON. */
public class BrowseCluster {
  private static final String GROUP = "browser";
  private static final Map<String, Object> seen = new LinkedHashMap<>();

  public static void main(String[] args) throws Exception {
    var partition = new TopicPartition(args[1], 0);
    Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "group.id", GROUP, "auto.offset.reset", "earliest");
    try (var admin = Admin.create(Map.of("bootstrap.servers", args[0]));
        var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(partition.topic()));
      while (consumer.poll(Duration.ofSeconds(1)).isEmpty() || consumer.currentLag(partition).orElse(1) > 0) {}
      consumer.commitSync();
      browseBrokers(admin, partition);
      browseTopic(admin, partition);
      browseGroup(admin, partition);
      try {
        seen.put("acls", admin.describeAcls(AclBindingFilter.ANY).values().get().size());
      } catch (ExecutionException error) {
        seen.put("acls", error.getCause().getClass().getSimpleName());
      }
    }
    System.out.println(new ObjectMapper().writeValueAsString(seen));
  }

  private static void browseBrokers(Admin admin, TopicPartition partition) throws Exception {
    var cluster = admin.describeCluster(new DescribeClusterOptions().includeAuthorizedOperations(true));
    var ids = cluster.nodes().get().stream().map(Node::id).sorted().toList();
    seen.put("clusterId", cluster.clusterId().get());
    seen.put("nodes", ids);
    seen.put("controller", cluster.controller().get().id());
    seen.put("mayAlterCluster", cluster.authorizedOperations().get().contains(AclOperation.ALTER));
    seen.put("features", admin.describeFeatures().featureMetadata().get().finalizedFeatures().keySet());

    var directories = admin.describeLogDirs(ids).allDescriptions().get().values().stream()
        .flatMap(broker -> broker.entrySet().stream()).toList();
    seen.put("logDirectories", directories.stream().map(Map.Entry::getKey).sorted().toList());
    seen.put("replicasOnDisk", directories.stream().filter(entry -> entry.getValue().replicaInfos().containsKey(partition)).count());
    seen.put("brokerIdConfig", configs(admin, ConfigResource.Type.BROKER, "2").get("broker.id").value());
  }

  private static void browseTopic(Admin admin, TopicPartition partition) throws Exception {
    String name = partition.topic();
    seen.put("topics", admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get());
    var topic = admin.describeTopics(List.of(name)).allTopicNames().get().get(name);
    var byId = admin.describeTopics(TopicCollection.ofTopicIds(List.of(topic.topicId()))).allTopicIds().get();
    seen.put("topicNameById", byId.get(topic.topicId()).name());
    seen.put("inSyncReplicas", topic.partitions().get(0).isr().size());
    seen.put("cleanupPolicy", configs(admin, ConfigResource.Type.TOPIC, name).get("cleanup.policy").value());
    seen.put("offsets", List.of(offset(admin, partition, OffsetSpec.earliest()), offset(admin, partition, OffsetSpec.latest())));
    seen.put("reassignments", admin.listPartitionReassignments().reassignments().get().size());
  }

  private static void browseGroup(Admin admin, TopicPartition partition) throws Exception {
    seen.put("groups", admin.listGroups().all().get().stream().map(listing -> listing.groupId()).toList());
    var group = admin.describeConsumerGroups(List.of(GROUP)).all().get().get(GROUP);
    seen.put("groupState", group.groupState().toString());
    seen.put("assignment", group.members().stream()
        .flatMap(member -> member.assignment().topicPartitions().stream()).map(Object::toString).toList());
    seen.put("committed", admin.listConsumerGroupOffsets(GROUP).partitionsToOffsetAndMetadata().get().get(partition).offset());
  }

  private static Config configs(Admin admin, ConfigResource.Type type, String name) throws Exception {
    var resource = new ConfigResource(type, name);
    var options = new DescribeConfigsOptions().includeSynonyms(true).includeDocumentation(true);
    return admin.describeConfigs(List.of(resource), options).all().get().get(resource);
  }

  private static long offset(Admin admin, TopicPartition partition, OffsetSpec spec) throws Exception {
    return admin.listOffsets(Map.of(partition, spec)).partitionResult(partition).get().offset();
  }
}
