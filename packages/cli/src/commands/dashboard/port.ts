export const DASHBOARD_PORT = 9400;
