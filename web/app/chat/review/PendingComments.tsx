import { MessageSquareCode, X } from "lucide";
import { Icon, IconButton } from "../../ui/Icon";
import { commentsOf, placeName, setComment } from "./comments";
import "./review.css";

/** The comments that the next message will carry. */
export function PendingComments({ sessionId }: { sessionId: string }) {
  return (
    <ul class="pending-comments" aria-label="Pending comments">
      {commentsOf(sessionId).value.map((comment, index) => (
        <li key={index} title={`${comment.line.text}\n\n${comment.text}`}>
          <Icon of={MessageSquareCode} />
          <code class="clip">{placeName(comment).split("/").at(-1)}</code>
          <span class="clip grow">{comment.text}</span>
          <IconButton
            icon={X}
            label={`Remove the comment on ${placeName(comment)}`}
            onClick={() => setComment(sessionId, comment, "")}
          />
        </li>
      ))}
    </ul>
  );
}
