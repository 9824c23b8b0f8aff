import { SignInButtons } from "../pages/accounts/SignInButtons";
import { Eye } from "../ui/Icon";
import { Callout, Field } from "../ui/parts";

export function SignIn({ problem, onToken }: { problem?: string; onToken(token: string): void }) {
  return (
    <main class="sign-in">
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          const text = String(new FormData(event.currentTarget).get("token")).trim();
          // People paste the whole address too.
          onToken(new URLSearchParams(text.split("?")[1]).get("token") ?? text);
        }}
      >
        <Eye />
        <h1>Sign in to lair</h1>
        {problem && <Callout tone="bad">{problem}</Callout>}
        <SignInButtons />
        <Field label="Access token" hint="It is in the address that “lair serve” printed when it started.">
          <input name="token" type="password" autocomplete="current-password" required />
        </Field>
        <button type="submit" class="button primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
