import assert from "node:assert/strict";
import { test } from "node:test";
import { parsePatch } from "../../../web/app/ui/patch";
import { before, excerpt } from "../src/before";

const read = (hunks: string) => parsePatch(`--- a/f\n+++ b/f\n${hunks}`)[0] ?? assert.fail();
const TWO = read("@@ -1,2 +1,3 @@\n-a\n+A\n+A\n b\n@@ -4,2 +5,1 @@\n d\n-e\n");

test("a patch is taken back, also after its lines have moved or got other endings", () => {
  assert.equal(before("A\nA\nb\nc\nd\n", TWO), "a\nb\nc\nd\ne\n");
  assert.equal(before("new\r\nA\r\nA\r\nb\r\nc\r\nd\r\n", TWO), "new\na\nb\nc\nd\ne\n");
});

test("a new file was empty", () => {
  assert.equal(before("a\nb\n", read("@@ -0,0 +1,2 @@\n+a\n+b\n")), "");
  assert.equal(before("a", read("@@ -0,0 +1 @@\n+a\n\\ No newline at end of file\n")), "");
});

test("a change that is gone, or is known only in part, has only an excerpt", () => {
  assert.equal(before("a\nb\nc\nd\n", TWO), undefined);
  assert.equal(before("a\nb\n", read("@@ -0,0 +1,2 @@\n+a\n\\ 1 more line not shown\n")), undefined);
  assert.deepEqual([excerpt(TWO, "removed"), excerpt(TWO, "added")], ["a\nb\n⋯\nd\ne\n", "A\nA\nb\n⋯\nd\n"]);
});
