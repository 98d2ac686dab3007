import type { ReactElement } from "react";
import { EmptyState, Screen } from "../../design";

export function QueryScreen(): ReactElement {
  return (
    <Screen title="Query">
      <EmptyState icon="query" title="There is nothing to show" />
    </Screen>
  );
}
