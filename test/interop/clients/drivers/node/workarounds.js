export const USES_WORKAROUNDS = process.env.ODRADEK_TEST_WORKAROUNDS !== 'off';
