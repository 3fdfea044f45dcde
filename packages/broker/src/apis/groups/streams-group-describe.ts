import { StreamsGroupDescribeApi, topicsOfTopology } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { describeEach, refuseEach } from './describe-each.ts';

const DescriptionStatus = { NOT_REQUESTED: 0, NOT_STORED: 1 } as const;

/** As in a Kafka without a plugin for them, no description of a topology's processors is stored. */
export const streamsGroupDescribe = defineHandler({
  api: StreamsGroupDescribeApi,
  authorization: [
    { needs: 'Describe', on: 'Group' },
    { needs: 'Describe', on: 'Topic', askedByHandler: "each in the group's topology" },
  ],
  handle(request, context) {
    const topologyDescriptionStatus = request.includeTopologyDescription
      ? DescriptionStatus.NOT_STORED
      : DescriptionStatus.NOT_REQUESTED;
    return describeEach(
      request,
      context,
      (shard, groupId) => ({ ...shard.describeStreamsGroup(groupId), topologyDescriptionStatus }),
      ({ topology }) => topicsOfTopology(topology),
    );
  },
  errorResponse: refuseEach,
});
