import { Module } from '@nestjs/common';
import { workHandlers } from '@outlive/views';
import { CompensateWorkHandler } from './compensate-work.js';
import { WorkController } from './work.controller.js';

@Module({ controllers: [WorkController], providers: [...workHandlers, CompensateWorkHandler] })
export class WorkModule {}
