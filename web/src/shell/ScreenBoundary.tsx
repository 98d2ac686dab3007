import { Component, type ReactNode } from "react";
import { ErrorState } from "../design";
import { messageOf } from "./client";

/** Keeps a fault in one screen from blanking the whole page. */
export class ScreenBoundary extends Component<{ children: ReactNode }, { fault?: string }> {
  override state: { fault?: string } = {};

  static getDerivedStateFromError(error: unknown): { fault: string } {
    return { fault: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.fault === undefined) return this.props.children;
    const retry = (): void => this.setState({ fault: undefined });
    return <ErrorState title="This screen could not be drawn" message={this.state.fault} onRetry={retry} />;
  }
}
