import type { ReactElement } from "react";
import { EmptyState, Screen } from "../../design";

export function HealthScreen(): ReactElement {
  return (
    <Screen title="Health">
      <EmptyState icon="health" title="There is nothing to show" />
    </Screen>
  );
}
