import { useEffect, useState, useSyncExternalStore } from "react";
import type { Observable } from "../model/observable.js";

export function useObserved<T extends object>(observable: Observable<T>): T {
  return useSyncExternalStore(observable.subscribe, observable.get);
}

/** Renders again every second. The cache has no timers, so expiry shows only when someone looks. */
export function useTick(): void {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1_000);
    return () => clearInterval(timer);
  }, []);
}
