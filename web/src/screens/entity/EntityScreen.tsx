import type { ReactElement } from "react";
import { EmptyState, Screen } from "../../design";

export function EntityScreen(): ReactElement {
  return (
    <Screen title="Entity">
      <EmptyState icon="entity" title="There is nothing to show" />
    </Screen>
  );
}
