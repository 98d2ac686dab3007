import type { ReactElement } from "react";
import { EmptyState, Screen } from "../../design";

export function FeaturesScreen(): ReactElement {
  return (
    <Screen title="Features">
      <EmptyState icon="features" title="There is nothing to show" />
    </Screen>
  );
}
