import { createNodeThreadPlatform, nodeParentThread } from '@odradek/platform';
import { runInflaterThread } from '@odradek/storage';

const { port, logger } = nodeParentThread();
runInflaterThread(createNodeThreadPlatform({ ...logger, isLazy: true }), port);
