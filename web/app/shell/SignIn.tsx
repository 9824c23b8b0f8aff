import { SignInButtons } from "../pages/accounts/SignInButtons";
import { Button } from "../ui/Button";
import { type Fields, withFields } from "../ui/forms";
import { Eye } from "../ui/Icon";
import { Callout, Field } from "../ui/parts";

export function SignIn({ problem, onToken }: { problem?: string; onToken(token: string): void }) {
  function submit(field: Fields) {
    const text = field("token").trim();
    // People paste the whole address too.
    onToken(new URLSearchParams(text.split("?")[1]).get("token") ?? text);
  }
  return (
    <main class="sign-in">
      <form class="stack" onSubmit={withFields(submit)}>
        <Eye />
        <h1>Sign in to lair</h1>
        {problem && <Callout tone="bad">{problem}</Callout>}
        <SignInButtons />
        <Field label="Access token" hint="It is in the address that “lair serve” printed when it started.">
          <input name="token" type="password" autocomplete="current-password" required />
        </Field>
        <Button type="submit" class="primary">
          Sign in
        </Button>
      </form>
    </main>
  );
}
