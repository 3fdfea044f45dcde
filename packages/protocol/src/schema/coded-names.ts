// FindCoordinator and the APIs of configs say by a code what a name stands for, and a streams group's topics lie deep
// in its topology. No layout can show either.
import { topicsOfTopology } from '../apis/streams-fields.ts';
import { ConfigResourceType, CoordinatorType } from '../constants.ts';
import type { Api } from './api.ts';
import { mentions, type NameKind, type Names } from './resources.ts';

type KindsByCode = Readonly<Record<number, NameKind>>;

const KEY_KINDS: KindsByCode = {
  [CoordinatorType.GROUP]: 'group',
  [CoordinatorType.TRANSACTION]: 'transactionalId',
};
const RESOURCE_KINDS: KindsByCode = {
  [ConfigResourceType.TOPIC]: 'topic',
  [ConfigResourceType.GROUP]: 'group',
};

interface CodedRequest {
  readonly groupId?: string;
  readonly topology?: Parameters<typeof topicsOfTopology>[0];
  readonly keyType?: number;
  readonly key?: string;
  readonly coordinatorKeys?: readonly string[];
  readonly resources?: readonly { readonly resourceType: number; readonly resourceName: string }[];
}

export function codedNames(request: unknown): Names[] {
  const {
    keyType = -1,
    key,
    coordinatorKeys = [],
    resources = [],
    groupId: group,
    topology = null,
  } = request as CodedRequest;
  const named = (kind: NameKind | undefined, name: string): Names[] => (kind ? [{ [kind]: name }] : []);
  return [
    ...topicsOfTopology(topology).map((topic) => ({ group, topic })),
    ...(key ? [key] : coordinatorKeys).flatMap((each) => named(KEY_KINDS[keyType], each)),
    ...resources.flatMap(({ resourceType, resourceName }) =>
      named(RESOURCE_KINDS[resourceType], resourceName),
    ),
  ];
}

/** Whether some request of the API names such a thing, in either way. */
export function canName({ request, minVersion, maxVersion }: Api, kind: NameKind): boolean {
  const coded = 'keyType' in request.shape ? KEY_KINDS : 'resources' in request.shape ? RESOURCE_KINDS : {};
  return (
    (kind === 'topic' && 'topology' in request.shape) ||
    Object.values(coded).includes(kind) ||
    [minVersion, maxVersion].some((version) => mentions(request.layout(version), kind))
  );
}
