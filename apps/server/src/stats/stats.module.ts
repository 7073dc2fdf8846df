import { Module } from '@nestjs/common';
import { statsHandlers } from '@outlive/views';
import { MetricsController } from './metrics.controller.js';
import { StatsController } from './stats.controller.js';

@Module({ controllers: [StatsController, MetricsController], providers: statsHandlers })
export class StatsModule {}
