import { type Acl, PRIVATE_ACL, READ_ONLY_ACL } from '../acl.ts';
import { ZnodePath } from './paths.ts';

/** The cluster secret, and as in Kafka, SCRAM credentials and broker configs. */
const PRIVATE_ROOTS = [ZnodePath.secret, '/config/users', ZnodePath.brokerConfigs];

/** The children of a cluster's root. Others there belong to other programs. */
export const CLUSTER_ROOTS = [
  '/admin',
  '/brokers',
  '/cluster',
  '/config',
  '/kafka-acl',
  '/kafka-acl-extended',
  ZnodePath.controller,
  ZnodePath.controllerEpoch,
  ZnodePath.producerIdBlock,
  ZnodePath.metadataVersion,
  ZnodePath.format,
];

/** The ACL of a znode in a secured cluster. `path` is relative to the chroot. */
export function securedAclOf(path: string): Acl {
  return PRIVATE_ROOTS.some((root) => `${path}/`.startsWith(`${root}/`)) ? PRIVATE_ACL : READ_ONLY_ACL;
}

/** For a whole path on a server, which may hold other clusters under chroots of any name. */
export function mayHoldSecrets(serverPath: string): boolean {
  return PRIVATE_ROOTS.some((root) => `${serverPath}/`.includes(`${root}/`));
}
