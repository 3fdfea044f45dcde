import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.reflect.Field;
import java.util.*;
import org.apache.kafka.common.config.ConfigDef;

/** Prints the configs of the Kafka on the classpath as JSON. Reflection lets one source serve Kafka 3 and 4. */
public class ConfigKeys {
  public static void main(String[] args) throws Exception {
    ConfigDef broker = (ConfigDef) field("org.apache.kafka.server.config.AbstractKafkaConfig", "CONFIG_DEF");
    ConfigDef topic = (ConfigDef) field("org.apache.kafka.storage.internals.log.LogConfig", "CONFIG");
    new ObjectMapper().writeValue(System.out, Map.of("broker", describe(broker), "topic", describe(topic), "dynamic", dynamicKeys()));
  }

  static Object field(String className, String name) throws Exception {
    Field field = Class.forName(className).getDeclaredField(name);
    field.setAccessible(true);
    return field.get(null);
  }

  static Object dynamicKeys() throws Exception {
    try {
      return field("org.apache.kafka.server.config.DynamicBrokerConfig", "ALL_DYNAMIC_CONFIGS");
    } catch (ClassNotFoundException inKafka3) {
      Object keys = Class.forName("kafka.server.DynamicBrokerConfig").getMethod("AllDynamicConfigs").invoke(null);
      return scala.jdk.javaapi.CollectionConverters.asJava((scala.collection.Set<?>) keys);
    }
  }

  static List<Object> describe(ConfigDef definition) {
    List<Object> keys = new ArrayList<>();
    for (ConfigDef.ConfigKey key : new TreeMap<>(definition.configKeys()).values()) {
      Map<String, Object> described = new TreeMap<>();
      described.put("name", key.name);
      described.put("type", key.type.name().toLowerCase());
      described.put("default", key.hasDefault() ? ConfigDef.convertToString(key.defaultValue, key.type) : null);
      described.put("validator", key.validator == null ? null : key.validator.toString());
      keys.add(described);
    }
    return keys;
  }
}
