import type { Outline, OutlineNode } from "../../editing/outline";
import { useRoute } from "../../shell/route";

/** The node that the link names, or else the parent. */
export function useChosenNode(plan: Outline | undefined): OutlineNode | undefined {
  const linked = useRoute().parameters.get("node");
  return plan?.nodes.find(({ name }) => name === linked) ?? plan?.nodes.find(({ above }) => !above);
}
