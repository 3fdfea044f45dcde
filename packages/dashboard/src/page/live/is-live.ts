import { createContext } from 'preact';

/** Whether the page shows the present. An action that is sent to a suspended server would happen at its waking. */
export const IsLive = createContext(true);
