// The integration suite's failover tests again, on a ZooKeeper that testcontainers starts.
import { vi } from 'vitest';

vi.stubEnv('ODRADEK_TEST_ZOOKEEPER', 'docker');
await import('../integration/failover.test.ts');
