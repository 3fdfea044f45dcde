import fc from 'fast-check';

// The same cases on every run, so that a change is judged by itself and not by luck.
fc.configureGlobal({ seed: Number(process.env.ODRADEK_TEST_SEED ?? 1) });
