import { startControlThread } from './control-thread.ts';

startControlThread();
