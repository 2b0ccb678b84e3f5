/* The ADF back end: adf.c prints pipelines and datasets, services.c linked services, triggers.c
 * schedules, and arm.c the same resources again as ARM templates. */
#pragma once

#include "emit/cloud/print.h"
#include "emit/cloud/settings.h"

/* In the order in which they are deployed. */
typedef enum { R_RUNTIME, R_SERVICE, R_DATASET, R_PIPELINE, R_TRIGGER, R_KINDS } ResourceKind;

typedef struct Resource Resource;
struct Resource {
    ResourceKind kind;
    const char *name;
    cJSON *properties; /* as the ARM template has them */
    LIST(const Resource *) uses;
    int template_number;
};

typedef struct {
    const char *name, *type;
    LIST(const cJSON *) values; /* one for each environment */
} ArmParameter;

typedef struct {
    Printer printer;
    Output *output;
    Environments environments;
    LIST(Resource *) resources[R_KINDS];
    GHashTable *named[R_KINDS];
    LIST(ArmParameter) parameters;
    Resource *pipeline;       /* being printed */
    const Connection *staged; /* the Warehouse that it copies into */
} Adf;

Resource *adf_find(const Adf *, ResourceKind, const char *name);
Resource *adf_add(Adf *, ResourceKind, const char *name);
/* Writes the resource's file in the Git folder, which has the first environment's values. */
void adf_write(const Adf *, const Resource *, const cJSON *properties);
/* A reference to `used`, which ARM then deploys first. */
cJSON *adf_use(Resource *user, const Resource *used);
/* Declares it, and returns the ARM expression that reads it. */
cJSON *adf_parameter(Adf *, ArmParameter);

/* The linked service of a connection, or of the storage that holds its files. */
const Resource *adf_service(Adf *, const Connection *, bool files);
/* The address of the Key Vault secret that holds a channel's URL. */
const char *adf_url_secret(const Connection *channel, const Environment *);
const char *adf_container(const Adf *, const Connection *, const Environment *);
/* The ARM expression for that container. */
cJSON *adf_container_parameter(Adf *, const Connection *);
/* Marks the project's triggers, so that a deployment finds those of earlier builds too. */
const char *adf_annotation(const Adf *);
/* Returns, for each environment, the names of the triggers that are on there. */
cJSON *adf_add_triggers(Adf *);
/* Adds the templates and the parameter files, and returns the templates' names. */
Strings adf_add_templates(Adf *);
