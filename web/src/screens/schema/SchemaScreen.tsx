import type { ReactElement } from "react";
import { EmptyState, Screen } from "../../design";

export function SchemaScreen(): ReactElement {
  return (
    <Screen title="Schema">
      <EmptyState icon="schema" title="There is nothing to show" />
    </Screen>
  );
}
