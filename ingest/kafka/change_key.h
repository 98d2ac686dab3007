/* ingest/kafka/change_key.h: compares a node's primary key with the key of Debezium's messages,
 * which is that of the table. */
#ifndef CUT_INGEST_KAFKA_CHANGE_KEY_H
#define CUT_INGEST_KAFKA_CHANGE_KEY_H

#include "ingest/decode/records.h"
#include "ingest/survey.h"

/* Sets the records' refusal if the node's key is only a part of the table's, since different rows
 * would then replace each other. Any other key may be one that the connector was told to use. */
void cut_check_change_key(cut_records *records, const cut_survey *key);

#endif
