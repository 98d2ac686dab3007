import type { ReactElement } from "react";
import { EmptyState, Screen } from "../../design";

export function GraphScreen(): ReactElement {
  return (
    <Screen title="Graph">
      <EmptyState icon="graph" title="There is nothing to show" />
    </Screen>
  );
}
