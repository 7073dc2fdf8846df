import type { Config } from '@outlive/config';
import type { Log } from '@outlive/domain';
import type { Telemetry } from './telemetry.js';

/** Without a collector, none of OpenTelemetry is loaded. */
export async function openTelemetry({ telemetry }: Config, log: Log): Promise<Telemetry | null> {
  if (!telemetry?.collectors.size) return null;
  const { Telemetry } = await import('./telemetry.js');
  return new Telemetry(telemetry, log);
}
