/** What comes of one token from a client. */
export type SaslStep =
  | { readonly outcome: 'continue'; readonly token: string }
  /** With `lifetimeMs`, the credential expires, and the session with it. */
  | {
      readonly outcome: 'success';
      readonly token: string;
      readonly user: string;
      readonly lifetimeMs?: number;
    }
  /**
   * `reason` is for the log alone, and quotes nothing of the token but `user`. A `challenge` is sent first, and the
   * client is refused once it has answered that.
   */
  | {
      readonly outcome: 'failure';
      readonly reason: string;
      readonly user?: string;
      readonly challenge?: string;
    };

/** The broker's side of one login. It takes no token after a success or a failure. */
export type SaslServer<Step = SaslStep> = (token: string) => Step;

/** One that may have to wait, as for a provider's keys. */
export type AnySaslServer = SaslServer<SaslStep | Promise<SaslStep>>;
