#include "state/environment.h"

#include <rocksdb/file_system.h>
#include <rocksdb/listener.h>
#include <rocksdb/options.h>
#include <rocksdb/sst_file_writer.h>

using namespace rocksdb;

namespace {

thread_local const char *handed_over;
thread_local uint64_t last_block_offset;
thread_local bool has_failed_to_read;

struct watched_file : FSRandomAccessFileOwnerWrapper {
    using FSRandomAccessFileOwnerWrapper::FSRandomAccessFileOwnerWrapper;

    std::string ending; /* From its last block of data on. */

    IOStatus load_ending(uint64_t file_size) {
        ending.resize(file_size - last_block_offset);
        Slice read;
        return target()->Read(last_block_offset, ending.size(), IOOptions(), &read, ending.data(),
                              nullptr);
    }

    IOStatus Read(uint64_t offset, size_t size, const IOOptions &options, Slice *out, char *scratch,
                  IODebugContext *context) const override {
        if (offset >= last_block_offset && offset - last_block_offset <= ending.size()) {
            *out = Slice(scratch, ending.copy(scratch, size, offset - last_block_offset));
            return IOStatus::OK();
        }
        IOStatus status = target()->Read(offset, size, options, out, scratch, context);
        has_failed_to_read |= !status.ok();
        return status;
    }
};

struct file_system : FileSystemWrapper {
    file_system() : FileSystemWrapper(FileSystem::Default()) {}

    const char *Name() const override { return "cutline"; }

    IOStatus NewRandomAccessFile(const std::string &name, const FileOptions &options,
                                 std::unique_ptr<FSRandomAccessFile> *out,
                                 IODebugContext *context) override {
        IOStatus status = target()->NewRandomAccessFile(name, options, out, context);
        if (!status.ok() || !handed_over || name != handed_over) return status;
        auto watched = std::make_unique<watched_file>(std::move(*out));
        uint64_t size = 0;
        status = target()->GetFileSize(name, IOOptions(), &size, context);
        if (status.ok()) status = watched->load_ending(size);
        *out = std::move(watched);
        return status;
    }

    IOStatus LinkFile(const std::string &from, const std::string &to, const IOOptions &options,
                      IODebugContext *context) override {
        if (has_failed_to_read) return IOStatus::IOError();
        return target()->LinkFile(from, to, options, context);
    }

    IOStatus DeleteFile(const std::string &name, const IOOptions &options,
                        IODebugContext *context) override {
        return handed_over ? IOStatus::OK() : target()->DeleteFile(name, options, context);
    }
};

struct silent_log : Logger {
    silent_log() : Logger(HEADER_LEVEL) {}

    using Logger::Logv;
    void Logv(const char *, va_list) override {}
};

struct no_recovery : EventListener {
    void OnErrorRecoveryBegin(BackgroundErrorReason, Status, bool *recovers) override {
        *recovers = false;
    }
};

} // namespace

void cut_environment_apply(rocksdb_options_t *options) {
    /* These are never freed, since a database may be open as the process ends. */
    static Env *environment = NewCompositeEnv(std::make_shared<file_system>()).release();
    static auto *log = new std::shared_ptr<Logger>(new silent_log);
    /* The C type is a struct of this one member. */
    auto *wrapped = reinterpret_cast<Options *>(options);
    wrapped->env = environment;
    wrapped->info_log = *log;
    wrapped->listeners.push_back(std::make_shared<no_recovery>());
}

rocksdb_sstfilewriter_t *cut_environment_new_file_writer(const rocksdb_options_t *options) {
    rocksdb_envoptions_t *environment = rocksdb_envoptions_create();
    rocksdb_sstfilewriter_t *writer = rocksdb_sstfilewriter_create(environment, options);
    rocksdb_envoptions_destroy(environment);
    /* The C type is a struct of this one pointer. */
    auto **wrapped = reinterpret_cast<SstFileWriter **>(writer);
    delete *wrapped;
    EnvOptions writing;
    writing.bytes_per_sync = 1 << 20; /* The disk works meanwhile, so the last sync is short. */
    *wrapped = new SstFileWriter(writing, *reinterpret_cast<const Options *>(options), nullptr,
                                 /* invalidate_page_cache */ false);
    return writer;
}

void cut_environment_hand_over(const char *path, uint64_t last_block) {
    last_block_offset = last_block;
    handed_over = path;
    has_failed_to_read = false;
}
