import { type ReactElement, useState } from "react";
import { Button, TextField } from "../design";
import { signIn, token } from "./token";

/** What a header can carry. */
const TOKEN_PATTERN = "\\s*[!-~]+\\s*";

export function SignIn(): ReactElement {
  const [typed, setTyped] = useState("");
  return (
    <form
      className="sign-in panel"
      onSubmit={(event) => {
        event.preventDefault();
        signIn(typed.trim());
      }}
    >
      <h1>This page needs a token</h1>
      <p className="muted">
        Open the link that <code>cutline ui</code> printed. For a running service, enter a token from its token file.
      </p>
      <TextField
        label="Token"
        type="password"
        required
        autoFocus
        pattern={TOKEN_PATTERN}
        value={typed}
        onChange={setTyped}
        error={token.get() && !typed ? "The last token was not accepted." : undefined}
      />
      <Button kind="primary" type="submit">
        Continue
      </Button>
    </form>
  );
}
