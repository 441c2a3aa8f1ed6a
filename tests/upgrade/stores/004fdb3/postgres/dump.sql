--
-- PostgreSQL database dump
--



SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: procrastinate_job_event_type; Type: TYPE; Schema: public; Owner: -
--

CREATE TYPE public.procrastinate_job_event_type AS ENUM (
    'deferred',
    'started',
    'deferred_for_retry',
    'failed',
    'succeeded',
    'cancelled',
    'abort_requested',
    'aborted',
    'scheduled',
    'retried'
);


--
-- Name: procrastinate_job_status; Type: TYPE; Schema: public; Owner: -
--

CREATE TYPE public.procrastinate_job_status AS ENUM (
    'todo',
    'doing',
    'succeeded',
    'failed',
    'cancelled',
    'aborting',
    'aborted'
);


--
-- Name: procrastinate_job_to_defer_v1; Type: TYPE; Schema: public; Owner: -
--

CREATE TYPE public.procrastinate_job_to_defer_v1 AS (
	queue_name character varying,
	task_name character varying,
	priority integer,
	lock text,
	queueing_lock text,
	args jsonb,
	scheduled_at timestamp with time zone
);


--
-- Name: procrastinate_cancel_job_v1(bigint, boolean, boolean); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_cancel_job_v1(job_id bigint, abort boolean, delete_job boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status = 'todo'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        IF abort THEN
            UPDATE procrastinate_jobs
            SET abort_requested = true,
                status = CASE status
                    WHEN 'todo' THEN 'cancelled'::procrastinate_job_status ELSE status
                END
            WHERE id = job_id AND status IN ('todo', 'doing')
            RETURNING id INTO _job_id;
        ELSE
            UPDATE procrastinate_jobs
            SET status = 'cancelled'::procrastinate_job_status
            WHERE id = job_id AND status = 'todo'
            RETURNING id INTO _job_id;
        END IF;
    END IF;
    RETURN _job_id;
END;
$$;


--
-- Name: procrastinate_defer_jobs_v1(public.procrastinate_job_to_defer_v1[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_defer_jobs_v1(jobs public.procrastinate_job_to_defer_v1[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    job_ids bigint[];
BEGIN
    WITH inserted_jobs AS (
        INSERT INTO procrastinate_jobs (queue_name, task_name, priority, lock, queueing_lock, args, scheduled_at)
        SELECT (job).queue_name,
               (job).task_name,
               (job).priority,
               (job).lock,
               (job).queueing_lock,
               (job).args,
               (job).scheduled_at
        FROM unnest(jobs) AS job
        RETURNING id
    )
    SELECT array_agg(id) FROM inserted_jobs INTO job_ids;

    RETURN job_ids;
END;
$$;


--
-- Name: procrastinate_defer_periodic_job_v2(character varying, character varying, character varying, character varying, integer, character varying, bigint, jsonb); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_defer_periodic_job_v2(_queue_name character varying, _lock character varying, _queueing_lock character varying, _task_name character varying, _priority integer, _periodic_id character varying, _defer_timestamp bigint, _args jsonb) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
	_job_id bigint;
	_defer_id bigint;
BEGIN
    INSERT
        INTO procrastinate_periodic_defers (task_name, periodic_id, defer_timestamp)
        VALUES (_task_name, _periodic_id, _defer_timestamp)
        ON CONFLICT DO NOTHING
        RETURNING id into _defer_id;

    IF _defer_id IS NULL THEN
        RETURN NULL;
    END IF;

    UPDATE procrastinate_periodic_defers
        SET job_id = (
            SELECT COALESCE((
                SELECT unnest(procrastinate_defer_jobs_v1(
                    ARRAY[
                        ROW(
                            _queue_name,
                            _task_name,
                            _priority,
                            _lock,
                            _queueing_lock,
                            _args,
                            NULL::timestamptz
                        )
                    ]::procrastinate_job_to_defer_v1[]
                ))
            ), NULL)
        )
        WHERE id = _defer_id
        RETURNING job_id INTO _job_id;

    DELETE
        FROM procrastinate_periodic_defers
        USING (
            SELECT id
            FROM procrastinate_periodic_defers
            WHERE procrastinate_periodic_defers.task_name = _task_name
            AND procrastinate_periodic_defers.periodic_id = _periodic_id
            AND procrastinate_periodic_defers.defer_timestamp < _defer_timestamp
            ORDER BY id
            FOR UPDATE
        ) to_delete
        WHERE procrastinate_periodic_defers.id = to_delete.id;

    RETURN _job_id;
END;
$$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: procrastinate_jobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.procrastinate_jobs (
    id bigint NOT NULL,
    queue_name character varying(128) NOT NULL,
    task_name character varying(128) NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    lock text,
    queueing_lock text,
    args jsonb DEFAULT '{}'::jsonb NOT NULL,
    status public.procrastinate_job_status DEFAULT 'todo'::public.procrastinate_job_status NOT NULL,
    scheduled_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    abort_requested boolean DEFAULT false NOT NULL,
    worker_id bigint,
    CONSTRAINT check_not_todo_abort_requested CHECK ((NOT ((status = 'todo'::public.procrastinate_job_status) AND (abort_requested = true))))
);


--
-- Name: procrastinate_fetch_job_v2(character varying[], bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_fetch_job_v2(target_queue_names character varying[], p_worker_id bigint) RETURNS public.procrastinate_jobs
    LANGUAGE plpgsql
    AS $$
DECLARE
	found_jobs procrastinate_jobs;
BEGIN
    WITH candidate AS (
        SELECT jobs.*
            FROM procrastinate_jobs AS jobs
            WHERE
                -- reject the job if its lock has earlier or higher priority jobs
                NOT EXISTS (
                    SELECT 1
                        FROM procrastinate_jobs AS other_jobs
                        WHERE
                            jobs.lock IS NOT NULL
                            AND other_jobs.lock = jobs.lock
                            AND (
                                -- job with same lock is already running
                                other_jobs.status = 'doing'
                                OR
                                -- job with same lock is waiting and has higher priority (or same priority but was queued first)
                                (
                                    other_jobs.status = 'todo'
                                    AND (
                                        other_jobs.priority > jobs.priority
                                        OR (
                                        other_jobs.priority = jobs.priority
                                        AND other_jobs.id < jobs.id
                                        )
                                    )
                                )
                            )
                )
                AND jobs.status = 'todo'
                AND (target_queue_names IS NULL OR jobs.queue_name = ANY( target_queue_names ))
                AND (jobs.scheduled_at IS NULL OR jobs.scheduled_at <= now())
            ORDER BY jobs.priority DESC, jobs.id ASC LIMIT 1
            FOR UPDATE OF jobs SKIP LOCKED
    )
    UPDATE procrastinate_jobs
        SET status = 'doing', worker_id = p_worker_id
        FROM candidate
        WHERE procrastinate_jobs.id = candidate.id
        RETURNING procrastinate_jobs.* INTO found_jobs;

 RETURN found_jobs;
END;
$$;


--
-- Name: procrastinate_finish_job_v1(bigint, public.procrastinate_job_status, boolean); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_finish_job_v1(job_id bigint, end_status public.procrastinate_job_status, delete_job boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF end_status NOT IN ('succeeded', 'failed', 'aborted') THEN
        RAISE 'End status should be either "succeeded", "failed" or "aborted" (job id: %)', job_id;
    END IF;
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = end_status,
            abort_requested = false,
            attempts = CASE status
                WHEN 'doing' THEN attempts + 1 ELSE attempts
            END
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" or "todo" status (job id: %)', job_id;
    END IF;
END;
$$;


--
-- Name: procrastinate_notify_queue_abort_job_v1(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_notify_queue_abort_job_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'abort_job_requested', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;


--
-- Name: procrastinate_notify_queue_job_inserted_v1(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_notify_queue_job_inserted_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'job_inserted', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;


--
-- Name: procrastinate_prune_stalled_workers_v1(double precision); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_prune_stalled_workers_v1(seconds_since_heartbeat double precision) RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    DELETE FROM procrastinate_workers
    WHERE last_heartbeat < NOW() - (seconds_since_heartbeat || 'SECOND')::INTERVAL
    RETURNING procrastinate_workers.id;
END;
$$;


--
-- Name: procrastinate_register_worker_v1(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_register_worker_v1() RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    INSERT INTO procrastinate_workers DEFAULT VALUES
    RETURNING procrastinate_workers.id;
END;
$$;


--
-- Name: procrastinate_retry_job_v1(bigint, timestamp with time zone, integer, character varying, character varying); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_retry_job_v1(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
BEGIN
    SELECT abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status = 'doing'
    FOR UPDATE
    INTO _abort_requested;
    IF _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    END IF;

    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" status (job id: %)', job_id;
    END IF;
END;
$$;


--
-- Name: procrastinate_retry_job_v2(bigint, timestamp with time zone, integer, character varying, character varying); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_retry_job_v2(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
    _current_status procrastinate_job_status;
BEGIN
    SELECT status, abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status IN ('doing', 'failed')
    FOR UPDATE
    INTO _current_status, _abort_requested;
    IF _current_status = 'doing' AND _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status IN ('doing', 'failed')
        RETURNING id INTO _job_id;
    END IF;

    IF _job_id IS NULL THEN
        RAISE 'Job was not found or has an invalid status to retry (job id: %)', job_id;
    END IF;

END;
$$;


--
-- Name: procrastinate_trigger_abort_requested_events_procedure_v1(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'abort_requested'::procrastinate_job_event_type);
    RETURN NEW;
END;
$$;


--
-- Name: procrastinate_trigger_function_scheduled_events_v1(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type, at)
        VALUES (NEW.id, 'scheduled'::procrastinate_job_event_type, NEW.scheduled_at);

	RETURN NEW;
END;
$$;


--
-- Name: procrastinate_trigger_function_status_events_insert_v1(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'deferred'::procrastinate_job_event_type);
	RETURN NEW;
END;
$$;


--
-- Name: procrastinate_trigger_function_status_events_update_v1(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_trigger_function_status_events_update_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    WITH t AS (
        SELECT CASE
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND NEW.status = 'doing'::procrastinate_job_status
                THEN 'started'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'deferred_for_retry'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'failed'::procrastinate_job_status
                THEN 'failed'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'succeeded'::procrastinate_job_status
                THEN 'succeeded'::procrastinate_job_event_type
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND (
                    NEW.status = 'cancelled'::procrastinate_job_status
                    OR NEW.status = 'failed'::procrastinate_job_status
                    OR NEW.status = 'succeeded'::procrastinate_job_status
                )
                THEN 'cancelled'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'aborted'::procrastinate_job_status
                THEN 'aborted'::procrastinate_job_event_type
            WHEN OLD.status = 'failed'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'retried'::procrastinate_job_event_type
            ELSE NULL
        END as event_type
    )
    INSERT INTO procrastinate_events(job_id, type)
        SELECT NEW.id, t.event_type
        FROM t
        WHERE t.event_type IS NOT NULL;
	RETURN NEW;
END;
$$;


--
-- Name: procrastinate_unlink_periodic_defers_v1(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_unlink_periodic_defers_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_periodic_defers
    SET job_id = NULL
    WHERE job_id = OLD.id;
    RETURN OLD;
END;
$$;


--
-- Name: procrastinate_unregister_worker_v1(bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_unregister_worker_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM procrastinate_workers
    WHERE id = worker_id;
END;
$$;


--
-- Name: procrastinate_update_heartbeat_v1(bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.procrastinate_update_heartbeat_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_workers
    SET last_heartbeat = NOW()
    WHERE id = worker_id;
END;
$$;


--
-- Name: alembic_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);


--
-- Name: approvals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.approvals (
    id character varying NOT NULL,
    channel character varying NOT NULL,
    thread character varying NOT NULL,
    question character varying NOT NULL,
    asker character varying NOT NULL,
    asker_team character varying NOT NULL,
    card character varying NOT NULL,
    state character varying NOT NULL,
    expires_at double precision NOT NULL
);


--
-- Name: audit; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.audit (
    id bigint NOT NULL,
    at double precision NOT NULL,
    actor character varying NOT NULL,
    channel character varying NOT NULL,
    reason character varying NOT NULL,
    counts character varying NOT NULL
);


--
-- Name: audit_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: audit_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.audit_id_seq OWNED BY public.audit.id;


--
-- Name: bans; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.bans (
    channel character varying NOT NULL,
    name character varying NOT NULL,
    until double precision NOT NULL
);


--
-- Name: channels; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.channels (
    channel character varying NOT NULL,
    keep integer,
    age_days integer,
    model character varying,
    answer character varying,
    budget bigint,
    trim_due double precision
);


--
-- Name: checkpoint_blobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.checkpoint_blobs (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    channel text NOT NULL,
    version text NOT NULL,
    type text NOT NULL,
    blob bytea
);
ALTER TABLE ONLY public.checkpoint_blobs ALTER COLUMN blob SET STATISTICS 0;


--
-- Name: checkpoint_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.checkpoint_migrations (
    v integer NOT NULL
);


--
-- Name: checkpoint_writes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.checkpoint_writes (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    checkpoint_id text NOT NULL,
    task_id text NOT NULL,
    idx integer NOT NULL,
    channel text NOT NULL,
    type text,
    blob bytea NOT NULL,
    task_path text DEFAULT ''::text NOT NULL
);
ALTER TABLE ONLY public.checkpoint_writes ALTER COLUMN blob SET STATISTICS 0;


--
-- Name: checkpoints; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.checkpoints (
    thread_id text NOT NULL,
    checkpoint_ns text DEFAULT ''::text NOT NULL,
    checkpoint_id text NOT NULL,
    parent_checkpoint_id text,
    type text,
    checkpoint jsonb NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL
);


--
-- Name: conversations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.conversations (
    channel character varying NOT NULL,
    thread character varying NOT NULL,
    team character varying NOT NULL,
    turn integer NOT NULL,
    running integer,
    speaker character varying NOT NULL,
    crowded boolean NOT NULL,
    has_chatter boolean NOT NULL,
    engaged boolean NOT NULL,
    dirty boolean NOT NULL,
    checked_at double precision NOT NULL
);


--
-- Name: edits; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.edits (
    channel character varying NOT NULL,
    ts character varying NOT NULL,
    revision character varying NOT NULL,
    at double precision NOT NULL
);


--
-- Name: feedback; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.feedback (
    channel character varying NOT NULL,
    ts character varying NOT NULL,
    person character varying NOT NULL,
    up boolean NOT NULL
);


--
-- Name: gaps; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gaps (
    at double precision NOT NULL
);


--
-- Name: inbox; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.inbox (
    id bigint NOT NULL,
    kind character varying NOT NULL,
    lane character varying NOT NULL,
    channel character varying NOT NULL,
    thread character varying NOT NULL,
    ts character varying NOT NULL,
    at double precision NOT NULL,
    received_at double precision NOT NULL,
    attempts integer NOT NULL,
    begun boolean NOT NULL,
    stopped boolean NOT NULL,
    has_enclosures boolean NOT NULL,
    closing character varying,
    details character varying NOT NULL,
    text bytea
);
ALTER TABLE ONLY public.inbox ALTER COLUMN text SET STATISTICS 0;


--
-- Name: inbox_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.inbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: inbox_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.inbox_id_seq OWNED BY public.inbox.id;


--
-- Name: messages; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.messages (
    channel character varying NOT NULL,
    ts character varying NOT NULL,
    kind character varying NOT NULL,
    thread character varying NOT NULL,
    author character varying NOT NULL,
    at double precision NOT NULL,
    turn integer,
    state character varying NOT NULL,
    traced boolean NOT NULL,
    keeps_tools boolean NOT NULL,
    revision character varying NOT NULL
);


--
-- Name: notes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.notes (
    id bigint NOT NULL,
    channel character varying NOT NULL,
    thread character varying NOT NULL,
    ts character varying NOT NULL,
    author character varying NOT NULL,
    at double precision NOT NULL,
    revision character varying NOT NULL,
    checked_at double precision NOT NULL,
    text bytea NOT NULL
);
ALTER TABLE ONLY public.notes ALTER COLUMN text SET STATISTICS 0;


--
-- Name: notes_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.notes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: notes_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.notes_id_seq OWNED BY public.notes.id;


--
-- Name: procrastinate_events; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.procrastinate_events (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    type public.procrastinate_job_event_type,
    at timestamp with time zone DEFAULT now()
);


--
-- Name: procrastinate_events_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.procrastinate_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: procrastinate_events_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.procrastinate_events_id_seq OWNED BY public.procrastinate_events.id;


--
-- Name: procrastinate_jobs_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.procrastinate_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: procrastinate_jobs_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.procrastinate_jobs_id_seq OWNED BY public.procrastinate_jobs.id;


--
-- Name: procrastinate_periodic_defers; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.procrastinate_periodic_defers (
    id bigint NOT NULL,
    task_name character varying(128) NOT NULL,
    defer_timestamp bigint,
    job_id bigint,
    periodic_id character varying(128) DEFAULT ''::character varying NOT NULL
);


--
-- Name: procrastinate_periodic_defers_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.procrastinate_periodic_defers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: procrastinate_periodic_defers_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.procrastinate_periodic_defers_id_seq OWNED BY public.procrastinate_periodic_defers.id;


--
-- Name: procrastinate_workers; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.procrastinate_workers (
    id bigint NOT NULL,
    last_heartbeat timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: procrastinate_workers_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.procrastinate_workers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.procrastinate_workers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: prompts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.prompts (
    channel character varying NOT NULL,
    text bytea NOT NULL
);
ALTER TABLE ONLY public.prompts ALTER COLUMN text SET STATISTICS 0;


--
-- Name: reads; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.reads (
    channel character varying NOT NULL,
    thread character varying NOT NULL,
    source_kind character varying NOT NULL,
    source_channel character varying NOT NULL,
    source_id character varying NOT NULL,
    source_thread character varying NOT NULL,
    source_author character varying NOT NULL,
    source_revision character varying NOT NULL,
    turn integer NOT NULL
);


--
-- Name: replies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.replies (
    channel character varying NOT NULL,
    ts character varying NOT NULL,
    thread character varying NOT NULL,
    question character varying NOT NULL,
    job bigint NOT NULL,
    withdrawn boolean NOT NULL
);


--
-- Name: usage; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage (
    channel character varying NOT NULL,
    day character varying NOT NULL,
    turns integer NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL
);


--
-- Name: audit id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);


--
-- Name: inbox id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.inbox ALTER COLUMN id SET DEFAULT nextval('public.inbox_id_seq'::regclass);


--
-- Name: notes id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.notes ALTER COLUMN id SET DEFAULT nextval('public.notes_id_seq'::regclass);


--
-- Name: procrastinate_events id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_events ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_events_id_seq'::regclass);


--
-- Name: procrastinate_jobs id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_jobs ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_jobs_id_seq'::regclass);


--
-- Name: procrastinate_periodic_defers id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_periodic_defers ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_periodic_defers_id_seq'::regclass);


--
-- Data for Name: alembic_version; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.alembic_version (version_num) FROM stdin;
0001
\.


--
-- Data for Name: approvals; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.approvals (id, channel, thread, question, asker, asker_team, card, state, expires_at) FROM stdin;
2b9bfb1056dd44e0994b6c50c84d4bcd	CPENDING	1798279009.258366	1798279009.258366	UPENDING	T0HOME	1798279009.355229	pending	2798279009.3389587
7f215851460b4119b6bee99b86bf6413	CAPPROVED	1798279009.489295	1798279009.489295	UAPPROVED	T0HOME	1798279009.680982	approved	2798279009.65895
\.


--
-- Data for Name: audit; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.audit (id, at, actor, channel, reason, counts) FROM stdin;
1	1798279003.426487	slack	CEDITS	edit	{"edited": 1}
2	1798279004.334989	UBEN	CNOTES	note removed	{"notes": 1}
3	1798279004.4668298	UADA	CGENERAL	set prompt	{}
5	1798279004.5292377	UADA	CGENERAL	set keep	{"to": 50}
7	1798279004.5680919	UADA	CGENERAL	set age	{"to": 36500}
8	1798279004.5919943	UADA	CGENERAL	set answer	{}
9	1798279004.615576	UADA	CGENERAL	set budget	{"to": 5000000}
10	1798279004.631568	UADA	CGENERAL	set model	{}
13	1798279007.5442708	UADA	CTRIMS	set keep	{"to": 2}
14	1798279007.618974	UADA	CTRIMS	trim	{"answers": 1, "questions": 1}
15	1798279008.4092588	UBEN	CBANS	forget message	{"answers": 1}
16	1798279008.590857	ULEAVER	CBANS	forget me	{}
17	1798279009.1840572	UBEN	CBANS	forget thread	{"answers": 1, "questions": 1}
18	1798279025.7600584	UUNCONFIRMED	CUNCONFIRMED	forget message	{"answers": 1, "questions": 1}
19	1798279026.1587734	UUNSCRUBBED	CUNSCRUBBED	forget message	{"answers": 1, "questions": 1}
\.


--
-- Data for Name: bans; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.bans (channel, name, until) FROM stdin;
CBANS	message:1798279007.763712	1e+18
*	author:ULEAVER	1798279008.510937
CBANS	thread:1798279008.632544	1798279009.135877
CUNCONFIRMED	message:1798279009.848330	1e+18
CUNSCRUBBED	message:1798279010.158336	1e+18
CUNREMOVED	message:1798279010.444172	1e+18
\.


--
-- Data for Name: channels; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.channels (channel, keep, age_days, model, answer, budget, trim_due) FROM stdin;
DBEN	\N	\N	\N	\N	\N	\N
CFILES	\N	\N	\N	\N	\N	\N
CEDITS	\N	\N	\N	\N	\N	\N
CNOTES	\N	\N	\N	\N	\N	\N
CGENERAL	50	36500	other	mentions	5000000	4951878999.265897
CTRACE	\N	\N	\N	\N	\N	\N
CONWARD	\N	\N	\N	\N	\N	\N
CRANDOM	\N	\N	\N	\N	\N	\N
CTRIMS	2	\N	\N	\N	\N	\N
CBANS	\N	\N	\N	\N	\N	\N
CPENDING	\N	\N	\N	\N	\N	\N
CAPPROVED	\N	\N	\N	\N	\N	\N
CUNCONFIRMED	\N	\N	\N	\N	\N	\N
CUNSCRUBBED	\N	\N	\N	\N	\N	\N
CUNREMOVED	\N	\N	\N	\N	\N	\N
CSETTLED	\N	\N	\N	\N	\N	0
CFAILED	\N	\N	\N	\N	\N	0
\.


--
-- Data for Name: checkpoint_blobs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.checkpoint_blobs (thread_id, checkpoint_ns, channel, version, type, blob) FROM stdin;
T0HOME:CGENERAL:1798278999.265897		messages	10	msgpack	\\x96c7c40594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7137626536383233336330663135303132633535393135b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237383939392e3236353839372f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7131646365383666663632306438393063396130636561b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237383939392e3236353839372f616e737765722f353038656633663637333738aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6ec7c40594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7136376432373233616461663764646535353934626461b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237383939392e3935313730382f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec801270594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237383939392e3935313730382f616e737765722f346632353966383033353663aa746f6f6c5f63616c6c739184a46e616d65a963616c63756c617465a46172677381aa65787072657373696f6ea3362a37a26964bd63616c6c5f616333363735366237363137346531316161303966623236a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6ec7f70594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74a23432b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a4746f6f6ca46e616d65a963616c63756c617465a26964d925313739383237383939392e3935313730382f616e737765722f626337646431333766313864ac746f6f6c5f63616c6c5f6964bd63616c6c5f616333363735366237363137346531316161303966623236a86172746966616374c0a6737461747573a773756363657373b36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7134393837323730613863356236303966316534396635b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237383939392e3935313730382f616e737765722f643334306336613539643734aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:DBEN:1798279000.680079		messages	8	msgpack	\\x94c7bb0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b87a7134383465623763363339323861393466643266633663b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237393030302e3638303037392f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7135386633396535643635373862353731396464363732b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030302e3638303037392f616e737765722f393739353066616461363938aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6ec7bb0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b87a7166326231393935646234396337383332306665383766b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237393030312e3035363631322f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7165313365313466363939373637633131323364336332b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030312e3035363631322f616e737765722f376335386563623632353838aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:DBEN:1798279001.508213		messages	4	msgpack	\\x92c7bb0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74b87a7134376334653864316530316365323239653364383966b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237393030312e3530383231332f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7164316636643439343263313433656564663161653639b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030312e3530383231332f616e737765722f613438636533383235373764aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CFILES:1798279001.972523		messages	4	msgpack	\\x93c7c40594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7136313365646365383961663862633139363063613830b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237393030312e3937323532332f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec8107f0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74da0fc95b46696c653a20706c616e2e7478745d0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a41206c696e65206f662074686520706c616e2e0a7a7161393938306636643465323361313137613464373336b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964d92a313739383237393030312e3937323532332f656e636c6f737572652f66696c652f463030303030303430b36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7138643565323465316466666133653336313238356138b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030312e3937323532332f616e737765722f363963343364653638613464aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CEDITS:1798279002.974496		messages	5	msgpack	\\x92c7c40594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7139386133323333386136393039343230353138343835b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237393030322e3937343439362f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7165343736326466386430313863613235626163623535b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030322e3937343439362f616e737765722f643966633934336132343133aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CNOTES:1798279003.569542		messages	6	msgpack	\\x94c7c40594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7162383830323538313334343938663063353264363839b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237393030332e3536393534322f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec801360594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030332e3536393534322f616e737765722f306565326432663038643566aa746f6f6c5f63616c6c739184a46e616d65a872656d656d626572a46172677381a571756f7465b87a7162383830323538313334343938663063353264363839a26964bd63616c6c5f663966646562353339663132346135376131346661303538a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6ec801250594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74d9304e6f74656420666f722074686973206368616e6e656c3a207a7162383830323538313334343938663063353264363839b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a4746f6f6ca46e616d65a872656d656d626572a26964d925313739383237393030332e3536393534322f616e737765722f663034613434326536303066ac746f6f6c5f63616c6c5f6964bd63616c6c5f663966646562353339663132346135376131346661303538a86172746966616374c0a6737461747573a773756363657373b36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7136306133363963613561373430356232393566366162b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030332e3536393534322f616e737765722f643237306362666264653630aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CNOTES:1798279003.804104		messages	6	msgpack	\\x94c7c40594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7135383663373365623465326437636131626631366233b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237393030332e3830343130342f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec801360594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030332e3830343130342f616e737765722f323933623963373830343463aa746f6f6c5f63616c6c739184a46e616d65a872656d656d626572a46172677381a571756f7465b87a7135383663373365623465326437636131626631366233a26964bd63616c6c5f383963623633383039366437343130346161333930333732a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6ec801250594bc6c616e67636861696e5f636f72652e6d657373616765732e746f6f6cab546f6f6c4d65737361676589a7636f6e74656e74d9304e6f74656420666f722074686973206368616e6e656c3a207a7135383663373365623465326437636131626631366233b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a4746f6f6ca46e616d65a872656d656d626572a26964d925313739383237393030332e3830343130342f616e737765722f386635383333636663326634ac746f6f6c5f63616c6c5f6964bd63616c6c5f383963623633383039366437343130346161333930333732a86172746966616374c0a6737461747573a773756363657373b36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7138363831633132343966306233316661636139326162b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030332e3830343130342f616e737765722f636461373263343863613431aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CTRACE:1798279004.712485		messages	4	msgpack	\\x92c7c40594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7162613730383930383262363963613532336234616562b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237393030342e3731323438352f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7134663930636466306162343566613564633637333962b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030342e3731323438352f616e737765722f313239313434376330373435aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CTRACE:1798279005.056917		messages	4	msgpack	\\x92c7c40594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7139656230376339623832633238303934376133303362b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237393030352e3035363931372f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7164353933316437313134633639353961643832333363b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030352e3035363931372f616e737765722f643536653635323536323966aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CTRACE:1798279005.421510		messages	4	msgpack	\\x92c7c30594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7130623631383732643865363531323930613566666432b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a3554359a26964ba313739383237393030352e3432313531302f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7164306531323838373336313664633464343264316263b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030352e3432313531302f616e737765722f323138633566653537663865aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CONWARD:1798279005.814805		messages	4	msgpack	\\x93c7c30594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7132663637623930663931353136643835633430326635b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a3554359a26964ba313739383237393030352e3831343830352f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7f10594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9335b466f727761726465642066726f6d2057697065626f6172645d0a7a7164306531323838373336313664633464343264316263b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a3554359a26964d934313739383237393030352e3831343830352f656e636c6f737572652f616e737765722f313739383237393030352e343231353130b36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7130383035663030353963333339313262626531636231b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030352e3831343830352f616e737765722f396634323565386439333237aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CRANDOM:1798279006.207426		messages	4	msgpack	\\x93c7c30594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7161643339396539313334373738323535663033613861b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a3554359a26964ba313739383237393030362e3230373432362f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7f50594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9395b466f727761726465642066726f6d203c405542454e3e5d0a3c4055424f543e207a7139656230376339623832633238303934376133303362b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a3554359a26964d932313739383237393030362e3230373432362f656e636c6f737572652f706f73742f313739383237393030352e303536393137b36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7132636562383066633035313065373339313662316437b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030362e3230373432362f616e737765722f643565346461323333633764aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CTRIMS:1798279006.722089		messages	9	msgpack	\\x92c7c40594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7161383931346334303238316639346239353231643036b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237393030372e3039323730342f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7162613263393764613366313263653961356162363735b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030372e3039323730342f616e737765722f303466306264623730653735aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CBANS:1798279007.728105		messages	5	msgpack	\\x91c7c40594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7131336664323935323563303833356138383431363938b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a45542454ea26964ba313739383237393030372e3737383736362f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CPENDING:1798279009.258366		messages	3	msgpack	\\x92c7c80594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7164623736656337366365633065386339363166643837b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a85550454e44494e47a26964ba313739383237393030392e3235383336362f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec8013a0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030392e3235383336362f616e737765722f653838383834663539333436aa746f6f6c5f63616c6c739184a46e616d65ab6f70735f5f6465706c6f79a46172677381a6746172676574b87a7164623736656337366365633065386339363166643837a26964bd63616c6c5f396466333238653937383235343163646235323733653735a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CAPPROVED:1798279009.489295		messages	3	msgpack	\\x92c7c90594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7166343762343166646530653433626332336430343934b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a955415050524f564544a26964ba313739383237393030392e3438393239352f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec8013a0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74a0b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393030392e3438393239352f616e737765722f646364303135376664386436aa746f6f6c5f63616c6c739184a46e616d65ab6f70735f5f6465706c6f79a46172677381a6746172676574b87a7166343762343166646530653433626332336430343934a26964bd63616c6c5f346136326133386163616464346233373830346536313537a474797065a9746f6f6c5f63616c6cb2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CUNREMOVED:1798279010.444172		messages	4	msgpack	\\x92c7ca0594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7135303739353338336165633462336239393738653435b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65aa55554e52454d4f564544a26964ba313739383237393031302e3434343137322f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7165343236653630386363643264363235653839623564b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393031302e3434343137322f616e737765722f663830666238653562343535aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
T0HOME:CSETTLED:1798279024.708736		messages	4	msgpack	\\x92c7c80594bd6c616e67636861696e5f636f72652e6d657373616765732e68756d616eac48756d616e4d65737361676586a7636f6e74656e74d9203c4055424f543e207a7137643865636239396361356562376536396466353366b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a568756d616ea46e616d65a855534554544c4544a26964ba313739383237393032342e3730383733362f7175657374696f6eb36d6f64656c5f76616c69646174655f6a736f6ec7ea0594ba6c616e67636861696e5f636f72652e6d657373616765732e6169a941494d65737361676589a7636f6e74656e74b87a7163316435666566333338336131623239373135636631b16164646974696f6e616c5f6b776172677380b1726573706f6e73655f6d6574616461746180a474797065a26169a46e616d65c0a26964d925313739383237393032342e3730383733362f616e737765722f383461323466613562353137aa746f6f6c5f63616c6c7390b2696e76616c69645f746f6f6c5f63616c6c7390ae75736167655f6d65746164617461c0b36d6f64656c5f76616c69646174655f6a736f6e
\.


--
-- Data for Name: checkpoint_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.checkpoint_migrations (v) FROM stdin;
0
1
2
3
4
5
6
7
8
9
\.


--
-- Data for Name: checkpoint_writes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.checkpoint_writes (thread_id, checkpoint_ns, checkpoint_id, task_id, idx, channel, type, blob, task_path) FROM stdin;
T0HOME:CPENDING:1798279009.258366		1f20112a-b171-6746-8001-6cf266f0ec49	cbb9b7ed-91f6-b55f-f75f-257af6caccbe	-3	__interrupt__	msgpack	\\x91c7610293af6c616e6767726170682e7479706573a9496e7465727275707483a576616c7565a8617070726f76616ca26964d9206561303738323837386664373635333561383062636431616438353736323265af726573706f6e73655f736368656d61c0	
T0HOME:CAPPROVED:1798279009.489295		1f20112a-b473-67b1-8001-0db2fa1125a4	49b1358e-62d9-950e-5c9a-f8af08656df4	-3	__interrupt__	msgpack	\\x91c7610293af6c616e6767726170682e7479706573a9496e7465727275707483a576616c7565a8617070726f76616ca26964d9206236633562356336346238343131636262386264366638333739623963303030af726573706f6e73655f736368656d61c0	
\.


--
-- Data for Name: checkpoints; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.checkpoints (thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id, type, checkpoint, metadata) FROM stdin;
T0HOME:CGENERAL:1798278999.265897		1f20112a-5bf3-6d11-8008-16efcacd31e5	\N	\N	{"v": 4, "id": "1f20112a-5bf3-6d11-8008-16efcacd31e5", "ts": "2026-12-26T09:56:40.372196+00:00", "versions_seen": {"agent": {"branch:to:agent": 8}, "tools": {"branch:to:tools": 7}, "__input__": {}, "__start__": {"__start__": 5}, "delete_messages": {"branch:to:delete_messages": 9}}, "channel_values": {"user": "UBEN", "approved": false, "iterations": 2, "conversation": "T0HOME:CGENERAL:1798278999.265897"}, "channel_versions": {"user": 6, "approved": 9, "messages": 10, "__start__": 6, "iterations": 9, "conversation": 6, "branch:to:agent": 9, "branch:to:tools": 8, "branch:to:delete_messages": 10}, "updated_channels": ["messages"]}	{"step": 8, "source": "loop", "parents": {}}
T0HOME:DBEN:1798279000.680079		1f20112a-640b-6cac-8006-bc49aa460cb5	\N	\N	{"v": 4, "id": "1f20112a-640b-6cac-8006-bc49aa460cb5", "ts": "2026-12-26T09:56:41.220853+00:00", "versions_seen": {"agent": {"branch:to:agent": 6}, "__input__": {}, "__start__": {"__start__": 5}, "delete_messages": {"branch:to:delete_messages": 7}}, "channel_values": {"user": "UBEN", "approved": false, "iterations": 1, "conversation": "T0HOME:DBEN:1798279000.680079"}, "channel_versions": {"user": 6, "approved": 7, "messages": 8, "__start__": 6, "iterations": 7, "conversation": 6, "branch:to:agent": 7, "branch:to:delete_messages": 8}, "updated_channels": ["messages"]}	{"step": 6, "source": "loop", "parents": {}}
T0HOME:DBEN:1798279001.508213		1f20112a-6895-6dbc-8002-9063ff7a668f	\N	\N	{"v": 4, "id": "1f20112a-6895-6dbc-8002-9063ff7a668f", "ts": "2026-12-26T09:56:41.696800+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 3}}, "channel_values": {"user": "UBEN", "approved": false, "iterations": 1, "conversation": "T0HOME:DBEN:1798279001.508213"}, "channel_versions": {"user": 2, "approved": 3, "messages": 4, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:delete_messages": 4}, "updated_channels": ["messages"]}	{"step": 2, "source": "loop", "parents": {}}
T0HOME:CFILES:1798279001.972523		1f20112a-72bd-62d9-8002-10fb63807781	\N	\N	{"v": 4, "id": "1f20112a-72bd-62d9-8002-10fb63807781", "ts": "2026-12-26T09:56:42.761520+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 3}}, "channel_values": {"user": "UBEN", "approved": false, "iterations": 1, "conversation": "T0HOME:CFILES:1798279001.972523"}, "channel_versions": {"user": 2, "approved": 3, "messages": 4, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:delete_messages": 4}, "updated_channels": ["messages"]}	{"step": 2, "source": "loop", "parents": {}}
T0HOME:CEDITS:1798279002.974496		1f20112a-7828-6d8e-8003-ef08e2258d59	\N	\N	{"v": 4, "id": "1f20112a-7828-6d8e-8003-ef08e2258d59", "ts": "2026-12-26T09:56:43.329648+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 3}}, "channel_values": {"user": "UBEN", "approved": false, "iterations": 1, "conversation": "T0HOME:CEDITS:1798279002.974496"}, "channel_versions": {"user": 2, "approved": 3, "messages": 5, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:delete_messages": 4}, "updated_channels": null}	{"step": 3, "source": "update", "parents": {}}
T0HOME:CNOTES:1798279003.569542		1f20112a-7b4b-6c6e-8004-9c60dc489f56	\N	\N	{"v": 4, "id": "1f20112a-7b4b-6c6e-8004-9c60dc489f56", "ts": "2026-12-26T09:56:43.658670+00:00", "versions_seen": {"agent": {"branch:to:agent": 4}, "tools": {"branch:to:tools": 3}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 5}}, "channel_values": {"user": "UBEN", "approved": false, "iterations": 2, "conversation": "T0HOME:CNOTES:1798279003.569542"}, "channel_versions": {"user": 2, "approved": 5, "messages": 6, "__start__": 2, "iterations": 5, "conversation": 2, "branch:to:agent": 5, "branch:to:tools": 4, "branch:to:delete_messages": 6}, "updated_channels": ["messages"]}	{"step": 4, "source": "loop", "parents": {}}
T0HOME:CNOTES:1798279003.804104		1f20112a-7ef1-6b15-8004-dd1d4833388f	\N	\N	{"v": 4, "id": "1f20112a-7ef1-6b15-8004-dd1d4833388f", "ts": "2026-12-26T09:56:44.041216+00:00", "versions_seen": {"agent": {"branch:to:agent": 4}, "tools": {"branch:to:tools": 3}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 5}}, "channel_values": {"user": "UBEN", "approved": false, "iterations": 2, "conversation": "T0HOME:CNOTES:1798279003.804104"}, "channel_versions": {"user": 2, "approved": 5, "messages": 6, "__start__": 2, "iterations": 5, "conversation": 2, "branch:to:agent": 5, "branch:to:tools": 4, "branch:to:delete_messages": 6}, "updated_channels": ["messages"]}	{"step": 4, "source": "loop", "parents": {}}
T0HOME:CTRACE:1798279004.712485		1f20112a-869c-61a0-8002-1df42d8bb981	\N	\N	{"v": 4, "id": "1f20112a-869c-61a0-8002-1df42d8bb981", "ts": "2026-12-26T09:56:44.845058+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 3}}, "channel_values": {"user": "UBEN", "approved": false, "iterations": 1, "conversation": "T0HOME:CTRACE:1798279004.712485"}, "channel_versions": {"user": 2, "approved": 3, "messages": 4, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:delete_messages": 4}, "updated_channels": ["messages"]}	{"step": 2, "source": "loop", "parents": {}}
T0HOME:CTRACE:1798279005.056917		1f20112a-8a20-61c9-8002-3143fe635613	\N	\N	{"v": 4, "id": "1f20112a-8a20-61c9-8002-3143fe635613", "ts": "2026-12-26T09:56:45.213670+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 3}}, "channel_values": {"user": "UBEN", "approved": false, "iterations": 1, "conversation": "T0HOME:CTRACE:1798279005.056917"}, "channel_versions": {"user": 2, "approved": 3, "messages": 4, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:delete_messages": 4}, "updated_channels": ["messages"]}	{"step": 2, "source": "loop", "parents": {}}
T0HOME:CTRACE:1798279005.421510		1f20112a-8d88-613f-8002-b3ec1be21556	\N	\N	{"v": 4, "id": "1f20112a-8d88-613f-8002-b3ec1be21556", "ts": "2026-12-26T09:56:45.571588+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 3}}, "channel_values": {"user": "UCY", "approved": false, "iterations": 1, "conversation": "T0HOME:CTRACE:1798279005.421510"}, "channel_versions": {"user": 2, "approved": 3, "messages": 4, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:delete_messages": 4}, "updated_channels": ["messages"]}	{"step": 2, "source": "loop", "parents": {}}
T0HOME:CONWARD:1798279005.814805		1f20112a-916f-6fc8-8002-df3d289f6c7c	\N	\N	{"v": 4, "id": "1f20112a-916f-6fc8-8002-df3d289f6c7c", "ts": "2026-12-26T09:56:45.980425+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 3}}, "channel_values": {"user": "UCY", "approved": false, "iterations": 1, "conversation": "T0HOME:CONWARD:1798279005.814805"}, "channel_versions": {"user": 2, "approved": 3, "messages": 4, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:delete_messages": 4}, "updated_channels": ["messages"]}	{"step": 2, "source": "loop", "parents": {}}
T0HOME:CRANDOM:1798279006.207426		1f20112a-94fd-62ab-8002-6485f28112a9	\N	\N	{"v": 4, "id": "1f20112a-94fd-62ab-8002-6485f28112a9", "ts": "2026-12-26T09:56:46.352794+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 3}}, "channel_values": {"user": "UCY", "approved": false, "iterations": 1, "conversation": "T0HOME:CRANDOM:1798279006.207426"}, "channel_versions": {"user": 2, "approved": 3, "messages": 4, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:delete_messages": 4}, "updated_channels": ["messages"]}	{"step": 2, "source": "loop", "parents": {}}
T0HOME:CTRIMS:1798279006.722089		1f20112a-a0f4-60a6-8007-f735f26edc49	\N	\N	{"v": 4, "id": "1f20112a-a0f4-60a6-8007-f735f26edc49", "ts": "2026-12-26T09:56:47.607167+00:00", "versions_seen": {"agent": {"branch:to:agent": 6}, "__input__": {}, "__start__": {"__start__": 5}, "delete_messages": {"branch:to:delete_messages": 7}}, "channel_values": {"user": "UBEN", "approved": false, "iterations": 1, "conversation": "T0HOME:CTRIMS:1798279006.722089"}, "channel_versions": {"user": 6, "approved": 7, "messages": 9, "__start__": 6, "iterations": 7, "conversation": 6, "branch:to:agent": 7, "branch:to:delete_messages": 8}, "updated_channels": null}	{"step": 7, "source": "update", "parents": {}}
T0HOME:CBANS:1798279007.728105		1f20112a-a881-66e4-8003-b324c332c5c9	\N	\N	{"v": 4, "id": "1f20112a-a881-66e4-8003-b324c332c5c9", "ts": "2026-12-26T09:56:48.399099+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 3}}, "channel_values": {"user": "UBEN", "approved": false, "iterations": 1, "conversation": "T0HOME:CBANS:1798279007.728105"}, "channel_versions": {"user": 2, "approved": 3, "messages": 5, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:delete_messages": 4}, "updated_channels": null}	{"step": 3, "source": "update", "parents": {}}
T0HOME:CPENDING:1798279009.258366		1f20112a-b171-6746-8001-6cf266f0ec49	\N	\N	{"v": 4, "id": "1f20112a-b171-6746-8001-6cf266f0ec49", "ts": "2026-12-26T09:56:49.337566+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}}, "channel_values": {"user": "UPENDING", "approved": false, "iterations": 1, "conversation": "T0HOME:CPENDING:1798279009.258366", "branch:to:approval": null}, "channel_versions": {"user": 2, "approved": 3, "messages": 3, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:approval": 3}, "updated_channels": ["approved", "branch:to:approval", "iterations", "messages"]}	{"step": 1, "source": "loop", "parents": {}}
T0HOME:CAPPROVED:1798279009.489295		1f20112a-b473-67b1-8001-0db2fa1125a4	\N	\N	{"v": 4, "id": "1f20112a-b473-67b1-8001-0db2fa1125a4", "ts": "2026-12-26T09:56:49.652744+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}}, "channel_values": {"user": "UAPPROVED", "approved": false, "iterations": 1, "conversation": "T0HOME:CAPPROVED:1798279009.489295", "branch:to:approval": null}, "channel_versions": {"user": 2, "approved": 3, "messages": 3, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:approval": 3}, "updated_channels": ["approved", "branch:to:approval", "iterations", "messages"]}	{"step": 1, "source": "loop", "parents": {}}
T0HOME:CUNREMOVED:1798279010.444172		1f20112a-bd82-6f6d-8002-364de1c68362	\N	\N	{"v": 4, "id": "1f20112a-bd82-6f6d-8002-364de1c68362", "ts": "2026-12-26T09:56:50.601926+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 3}}, "channel_values": {"user": "UUNREMOVED", "approved": false, "iterations": 1, "conversation": "T0HOME:CUNREMOVED:1798279010.444172"}, "channel_versions": {"user": 2, "approved": 3, "messages": 4, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:delete_messages": 4}, "updated_channels": ["messages"]}	{"step": 2, "source": "loop", "parents": {}}
T0HOME:CSETTLED:1798279024.708736		1f20112b-46f6-6a5b-8002-fc5720a2e371	\N	\N	{"v": 4, "id": "1f20112b-46f6-6a5b-8002-fc5720a2e371", "ts": "2026-12-26T09:57:05.014893+00:00", "versions_seen": {"agent": {"branch:to:agent": 2}, "__input__": {}, "__start__": {"__start__": 1}, "delete_messages": {"branch:to:delete_messages": 3}}, "channel_values": {"user": "USETTLED", "approved": false, "iterations": 1, "conversation": "T0HOME:CSETTLED:1798279024.708736"}, "channel_versions": {"user": 2, "approved": 3, "messages": 4, "__start__": 2, "iterations": 3, "conversation": 2, "branch:to:agent": 3, "branch:to:delete_messages": 4}, "updated_channels": ["messages"]}	{"step": 2, "source": "loop", "parents": {}}
\.


--
-- Data for Name: conversations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.conversations (channel, thread, team, turn, running, speaker, crowded, has_chatter, engaged, dirty, checked_at) FROM stdin;
CGENERAL	1798278999.265897	T0HOME	2	\N	UBEN	t	t	t	f	1798278999.2902024
DBEN	1798279000.680079	T0HOME	2	\N	UBEN	f	f	t	f	1798279000.6906343
DBEN	1798279001.508213	T0HOME	1	\N	UBEN	f	f	t	f	1798279001.5111058
CFILES	1798279001.972523	T0HOME	1	\N	UBEN	f	f	t	f	1798279001.9802356
CEDITS	1798279002.974496	T0HOME	2	\N	UBEN	f	f	t	f	1798279002.9823732
CNOTES	1798279003.804104	T0HOME	1	\N	UBEN	f	f	t	f	1798279003.810596
CBANS	1798279008.632544	T0HOME	2	\N	UBEN	f	t	t	f	1798279008.672876
CNOTES	1798279003.569542	T0HOME	1	\N	UBEN	f	f	t	f	1798279023.6302638
CSTREAMING	1798279024.153564	T0HOME	1	1	USTREAMING	f	f	t	f	1798279024.1875665
CSETTLED	1798279024.708736	T0HOME	1	1	USETTLED	f	f	t	f	1798279024.735392
CFAILED	1798279025.070822	T0HOME	1	1	UFAILED	f	f	t	f	1798279025.0954626
CAPPROVED	1798279009.489295	T0HOME	2	2	UAPPROVED	f	f	t	f	1798279023.6302638
CPENDING	1798279009.258366	T0HOME	1	\N	UPENDING	f	f	t	f	1798279023.6302638
CUNCONFIRMED	1798279009.848330	T0HOME	2	\N	UUNCONFIRMED	f	f	t	f	1798279023.6302638
CBANS	1798279007.728105	T0HOME	3	\N	ULEAVER	t	t	t	f	1798279023.6302638
CTRIMS	1798279006.722089	T0HOME	2	\N	UBEN	f	f	t	f	1798279023.6302638
CRANDOM	1798279006.207426	T0HOME	1	\N	UCY	f	f	t	f	1798279023.6302638
CUNSCRUBBED	1798279010.158336	T0HOME	2	\N	UUNSCRUBBED	f	f	t	f	1798279023.6302638
CTRACE	1798279005.421510	T0HOME	1	\N	UCY	f	f	t	f	1798279023.6302638
CONWARD	1798279005.814805	T0HOME	1	\N	UCY	f	f	t	f	1798279023.6302638
CTRACE	1798279005.056917	T0HOME	1	\N	UBEN	f	f	t	f	1798279023.6302638
CTRACE	1798279004.712485	T0HOME	1	\N	UBEN	f	f	t	f	1798279023.6302638
CUNREMOVED	1798279010.444172	T0HOME	2	\N	UUNREMOVED	f	f	t	t	1798279023.6302638
\.


--
-- Data for Name: edits; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.edits (channel, ts, revision, at) FROM stdin;
CEDITS	1798279002.974496	1798279003.000000	1798279003.279528
\.


--
-- Data for Name: feedback; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.feedback (channel, ts, person, up) FROM stdin;
CGENERAL	1798278999.665722	UBEN	t
\.


--
-- Data for Name: gaps; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.gaps (at) FROM stdin;
1798279023.6302638
\.


--
-- Data for Name: inbox; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.inbox (id, kind, lane, channel, thread, ts, at, received_at, attempts, begun, stopped, has_enclosures, closing, details, text) FROM stdin;
50	question	CSETTLED:1798279024.708736	CSETTLED	1798279024.708736	1798279024.708736	1798279024.708736	1798279024.735392	1	t	f	f		{"asker": "USETTLED", "asker_team": "T0HOME"}	\N
51	question	CFAILED:1798279025.070822	CFAILED	1798279025.070822	1798279025.070822	1798279025.070822	1798279025.0954626	1	t	f	f	The model provider refused this request, so try other words or a new thread.	{"asker": "UFAILED", "asker_team": "T0HOME"}	\N
46	card	card:7f215851460b4119b6bee99b86bf6413	CAPPROVED	1798279009.489295		1798279023.933252	1798279023.933252	0	f	f	f	Approved by <@UAPPROVED>: `ops__deploy`.	{"approval": "7f215851460b4119b6bee99b86bf6413"}	\N
45	decision	CAPPROVED:1798279009.489295	CAPPROVED	1798279009.489295	1798279009.489295	0	1798279023.933252	1	t	f	f	\N	{"approval": "7f215851460b4119b6bee99b86bf6413", "asker": "UAPPROVED", "asker_team": "T0HOME", "delivered": 1}	\N
47	question	CSTREAMING:1798279024.153564	CSTREAMING	1798279024.153564	1798279024.153564	1798279024.153564	1798279024.1875665	1	t	f	f	\N	{"asker": "USTREAMING", "asker_team": "T0HOME"}	\\x7b226368616e6e656c223a20224353545245414d494e47222c20227473223a2022313739383237393032342e313533353634222c2022746872656164223a2022313739383237393032342e313533353634222c2022617574686f72223a20225553545245414d494e47222c202274657874223a20223c4055424f543e207a7139663037333663323238653232396563393833393334222c20227265766973696f6e223a2022222c202266726f6d5f626f74223a2066616c73652c20226f757273223a2066616c73652c20226c6162656c223a2022222c202266696c6573223a205b5d2c2022636f70696573223a205b5d2c20227265706c696573223a20307d
48	question	CSTREAMING:1798279024.153564	CSTREAMING	1798279024.153564	1798279024.571584	1798279024.571584	1798279024.5951097	0	f	f	t	\N	{"asker": "USTREAMING", "asker_team": "T0HOME"}	\\x7b226368616e6e656c223a20224353545245414d494e47222c20227473223a2022313739383237393032342e353731353834222c2022746872656164223a2022313739383237393032342e313533353634222c2022617574686f72223a20225553545245414d494e47222c202274657874223a20223c4055424f543e207a7133663137633734663430633830636231623937356338222c20227265766973696f6e223a2022222c202266726f6d5f626f74223a2066616c73652c20226f757273223a2066616c73652c20226c6162656c223a2022222c202266696c6573223a205b5d2c2022636f70696573223a205b7b226368616e6e656c223a20224352414e444f4d222c20227473223a2022313739383237393032342e353230343538222c2022746872656164223a2022313739383237393032342e353230343538222c2022617574686f72223a2022554359222c202274657874223a20227a7136346264376538376333343337356331393839616232222c20227265766973696f6e223a2022222c202266726f6d5f626f74223a2066616c73652c20226f757273223a2066616c73652c20226c6162656c223a2022222c202266696c6573223a205b5d2c2022636f70696573223a205b5d2c20227265706c696573223a20307d5d2c20227265706c696573223a20307d
49	question	CSTREAMING:1798279024.153564	CSTREAMING	1798279024.153564	1798279024.634225	1798279024.634225	1798279024.663632	0	f	f	f	I take at most 2 questions a minute from one person. Please ask again in a minute.	{"asker": "USTREAMING", "asker_team": "T0HOME"}	\N
55	receipt	receipt:54	CUNCONFIRMED			1798279025.7600584	1798279025.7600584	0	f	f	f	\N	{"actor": "UUNCONFIRMED", "reason": "forget message", "counts": {"CUNCONFIRMED": {"answers": 1, "questions": 1}}, "receipt_to": {"user": "UUNCONFIRMED", "channel": "CUNCONFIRMED", "thread": ""}, "withdraw": []}	\N
59	receipt	receipt:58	CUNSCRUBBED			1798279026.1587734	1798279026.1587734	0	f	f	f	\N	{"actor": "UUNSCRUBBED", "reason": "forget message", "counts": {"CUNSCRUBBED": {"answers": 1, "questions": 1}}, "receipt_to": {"user": "UUNSCRUBBED", "channel": "CUNSCRUBBED", "thread": ""}, "withdraw": []}	\N
62	erasure	erasures	CUNREMOVED			1798279026.4224477	1798279026.4224477	0	f	f	f	\N	{"actor": "UUNREMOVED", "reason": "forget message", "counts": {"CUNREMOVED": {"answers": 1, "questions": 1}}, "receipt_to": {"user": "UUNREMOVED", "channel": "CUNREMOVED", "thread": ""}, "withdraw": []}	\N
\.


--
-- Data for Name: messages; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.messages (channel, ts, kind, thread, author, at, turn, state, traced, keeps_tools, revision) FROM stdin;
CONWARD	1798279005.814805	question	1798279005.814805	UCY	1798279005.814805	1	stored	f	t	
CGENERAL	1798278999.265897	answer	1798278999.265897	UBEN	1798278999.265897	1	stored	f	t	
CGENERAL	1798278999.265897	question	1798278999.265897	UBEN	1798278999.265897	1	stored	f	t	
CGENERAL	1798278999.951708	answer	1798278999.265897	UBEN	1798278999.951708	2	stored	f	t	
CGENERAL	1798278999.951708	question	1798278999.265897	UBEN	1798278999.951708	2	stored	f	t	
CBANS	1798279008.664734	answer	1798279008.632544	UBEN	1798279008.664734	1	erased	t	t	
DBEN	1798279000.680079	answer	1798279000.680079	UBEN	1798279000.680079	1	stored	f	t	
DBEN	1798279000.680079	question	1798279000.680079	UBEN	1798279000.680079	1	stored	f	t	
DBEN	1798279001.056612	answer	1798279000.680079	UBEN	1798279001.056612	2	stored	f	t	
DBEN	1798279001.056612	question	1798279000.680079	UBEN	1798279001.056612	2	stored	f	t	
CRANDOM	1798279006.207426	answer	1798279006.207426	UCY	1798279006.207426	1	stored	f	t	
DBEN	1798279001.508213	answer	1798279001.508213	UBEN	1798279001.508213	1	stored	f	t	
DBEN	1798279001.508213	question	1798279001.508213	UBEN	1798279001.508213	1	stored	f	t	
CRANDOM	1798279006.207426	question	1798279006.207426	UCY	1798279006.207426	1	stored	f	t	
CFILES	1798279001.972523	answer	1798279001.972523	UBEN	1798279001.972523	1	stored	f	t	
CFILES	1798279001.972523	question	1798279001.972523	UBEN	1798279001.972523	1	stored	f	t	
CEDITS	1798279002.974496	answer	1798279002.974496	UBEN	1798279002.974496	1	stored	f	t	
CEDITS	1798279002.974496	question	1798279002.974496	UBEN	1798279002.974496	1	stored	f	t	1798279003.000000
CBANS	1798279008.664734	question	1798279008.632544	UBEN	1798279008.664734	1	erased	t	t	
CNOTES	1798279003.569542	answer	1798279003.569542	UBEN	1798279003.569542	1	stored	f	t	
CNOTES	1798279003.569542	question	1798279003.569542	UBEN	1798279003.569542	1	stored	f	t	
CNOTES	1798279003.804104	answer	1798279003.804104	UBEN	1798279003.804104	1	stored	f	t	
CNOTES	1798279003.804104	question	1798279003.804104	UBEN	1798279003.804104	1	stored	f	t	
CTRACE	1798279004.712485	answer	1798279004.712485	UBEN	1798279004.712485	1	stored	f	t	
CTRACE	1798279004.712485	question	1798279004.712485	UBEN	1798279004.712485	1	stored	f	t	
CTRACE	1798279005.056917	answer	1798279005.056917	UBEN	1798279005.056917	1	stored	f	t	
CTRACE	1798279005.056917	question	1798279005.056917	UBEN	1798279005.056917	1	stored	f	t	
CTRACE	1798279005.421510	answer	1798279005.421510	UCY	1798279005.42151	1	stored	f	t	
CTRACE	1798279005.421510	question	1798279005.421510	UCY	1798279005.42151	1	stored	f	t	
CONWARD	1798279005.814805	answer	1798279005.814805	UCY	1798279005.814805	1	stored	f	t	
CTRIMS	1798279007.092704	answer	1798279006.722089	UBEN	1798279007.092704	2	stored	f	t	
CTRIMS	1798279007.092704	question	1798279006.722089	UBEN	1798279007.092704	2	stored	f	t	
CTRIMS	1798279006.722089	answer	1798279006.722089	UBEN	1798279006.722089	1	trimmed	f	t	
CTRIMS	1798279006.722089	question	1798279006.722089	UBEN	1798279006.722089	1	trimmed	f	t	
CBANS	1798279007.778766	question	1798279007.728105	UBEN	1798279007.778766	1	stored	f	t	
CBANS	1798279007.778766	answer	1798279007.728105	UBEN	1798279007.778766	1	erased	t	t	
CPENDING	1798279009.258366	answer	1798279009.258366	UPENDING	1798279009.258366	1	stored	f	t	
CPENDING	1798279009.258366	question	1798279009.258366	UPENDING	1798279009.258366	1	stored	f	t	
CAPPROVED	1798279009.489295	answer	1798279009.489295	UAPPROVED	1798279009.489295	2	stored	f	t	
CAPPROVED	1798279009.489295	question	1798279009.489295	UAPPROVED	1798279009.489295	1	stored	f	t	
CSTREAMING	1798279024.153564	question	1798279024.153564	USTREAMING	1798279024.153564	1	waiting	f	t	
CFAILED	1798279025.070822	answer	1798279025.070822	UFAILED	1798279025.070822	1	trimmed	f	t	
CSTREAMING	1798279024.153564	answer	1798279024.153564	USTREAMING	1798279024.153564	1	waiting	f	t	
CSTREAMING	1798279024.571584	question	1798279024.153564	USTREAMING	1798279024.571584	\N	waiting	f	t	
CSTREAMING	1798279024.634225	question	1798279024.153564	USTREAMING	1798279024.634225	\N	trimmed	f	t	
CFAILED	1798279025.070822	question	1798279025.070822	UFAILED	1798279025.070822	1	trimmed	f	t	
CSETTLED	1798279024.708736	answer	1798279024.708736	USETTLED	1798279024.708736	1	stored	f	t	
CSETTLED	1798279024.708736	question	1798279024.708736	USETTLED	1798279024.708736	1	stored	f	t	
CUNCONFIRMED	1798279009.848330	answer	1798279009.848330	UUNCONFIRMED	1798279009.84833	1	erased	t	t	
CUNCONFIRMED	1798279009.848330	question	1798279009.848330	UUNCONFIRMED	1798279009.84833	1	erased	t	t	
CUNSCRUBBED	1798279010.158336	answer	1798279010.158336	UUNSCRUBBED	1798279010.158336	1	erased	t	t	
CUNSCRUBBED	1798279010.158336	question	1798279010.158336	UUNSCRUBBED	1798279010.158336	1	erased	t	t	
CUNREMOVED	1798279010.444172	answer	1798279010.444172	UUNREMOVED	1798279010.444172	1	erased	t	t	
CUNREMOVED	1798279010.444172	question	1798279010.444172	UUNREMOVED	1798279010.444172	1	erased	t	t	
\.


--
-- Data for Name: notes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.notes (id, channel, thread, ts, author, at, revision, checked_at, text) FROM stdin;
1	CNOTES	1798279003.569542	1798279003.569542	UBEN	1798279003.569542		1798279023.6302638	\\x7a7162383830323538313334343938663063353264363839
\.


--
-- Data for Name: procrastinate_events; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.procrastinate_events (id, job_id, type, at) FROM stdin;
73	37	deferred	2026-12-26 09:57:03.974056+00
74	37	started	2026-12-26 09:57:03.987253+00
75	38	deferred	2026-12-26 09:57:03.992462+00
76	38	started	2026-12-26 09:57:03.996956+00
77	39	deferred	2026-12-26 09:57:04.238037+00
78	39	started	2026-12-26 09:57:04.243474+00
79	40	deferred	2026-12-26 09:57:04.637963+00
80	42	deferred	2026-12-26 09:57:04.779459+00
81	42	started	2026-12-26 09:57:04.783951+00
82	43	deferred	2026-12-26 09:57:05.111277+00
83	43	started	2026-12-26 09:57:05.12204+00
86	45	deferred	2026-12-26 09:57:05.767459+00
87	45	started	2026-12-26 09:57:05.7704+00
90	47	deferred	2026-12-26 09:57:06.163534+00
91	47	started	2026-12-26 09:57:06.171631+00
\.


--
-- Data for Name: procrastinate_jobs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.procrastinate_jobs (id, queue_name, task_name, priority, lock, queueing_lock, args, status, scheduled_at, attempts, abort_requested, worker_id) FROM stdin;
37	lanes	lane	0	CAPPROVED:1798279009.489295	CAPPROVED:1798279009.489295	{}	doing	\N	0	f	2
38	lanes	lane	0	card:7f215851460b4119b6bee99b86bf6413	card:7f215851460b4119b6bee99b86bf6413	{}	doing	\N	0	f	2
39	lanes	lane	0	CSTREAMING:1798279024.153564	CSTREAMING:1798279024.153564	{}	doing	\N	0	f	2
40	lanes	lane	0	CSTREAMING:1798279024.153564	CSTREAMING:1798279024.153564	{}	todo	\N	0	f	\N
42	lanes	lane	0	CSETTLED:1798279024.708736	CSETTLED:1798279024.708736	{}	doing	\N	0	f	2
43	lanes	lane	0	CFAILED:1798279025.070822	CFAILED:1798279025.070822	{}	doing	\N	0	f	2
45	lanes	lane	0	receipt:54	receipt:54	{}	doing	\N	0	f	2
47	lanes	lane	0	receipt:58	receipt:58	{}	doing	\N	0	f	2
\.


--
-- Data for Name: procrastinate_periodic_defers; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.procrastinate_periodic_defers (id, task_name, defer_timestamp, job_id, periodic_id) FROM stdin;
\.


--
-- Data for Name: procrastinate_workers; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.procrastinate_workers (id, last_heartbeat) FROM stdin;
2	2026-12-26 09:57:05.750701+00
\.


--
-- Data for Name: prompts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.prompts (channel, text) FROM stdin;
CGENERAL	\\x7a7162323031343661656466393861633565653230316539
\.


--
-- Data for Name: reads; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.reads (channel, thread, source_kind, source_channel, source_id, source_thread, source_author, source_revision, turn) FROM stdin;
CGENERAL	1798278999.265897	post	CGENERAL	1798278999.939917	1798278999.265897	UCY		2
DBEN	1798279001.508213	post	DBEN	1798279000.680079	1798279000.680079	UBEN		1
DBEN	1798279001.508213	answer	DBEN	1798279000.680079	1798279000.680079	UBEN		1
CFILES	1798279001.972523	post	CFILES	1798279001.972523	1798279001.972523	UBEN		1
CFILES	1798279001.972523	file	*	F00000040	1798279001.972523			1
CNOTES	1798279003.569542	post	CNOTES	1798279003.569542	1798279003.569542	UBEN		1
CNOTES	1798279003.804104	answer	CNOTES	1798279003.569542	1798279003.569542	UBEN		1
CNOTES	1798279003.804104	post	CNOTES	1798279003.569542	1798279003.569542	UBEN		1
CNOTES	1798279003.804104	post	CNOTES	1798279003.804104	1798279003.804104	UBEN		1
CTRACE	1798279005.056917	post	CTRACE	1798279004.712485	1798279004.712485	UBEN		1
CTRACE	1798279005.056917	answer	CTRACE	1798279004.712485	1798279004.712485	UBEN		1
CTRACE	1798279005.421510	post	CTRACE	1798279005.056917	1798279005.056917	UBEN		1
CTRACE	1798279005.421510	post	CTRACE	1798279004.712485	1798279004.712485	UBEN		1
CONWARD	1798279005.814805	post	CONWARD	1798279005.814805	1798279005.814805	UCY		1
CONWARD	1798279005.814805	answer	CTRACE	1798279005.421510	1798279005.421510	UCY		1
CRANDOM	1798279006.207426	post	CRANDOM	1798279006.207426	1798279006.207426	UCY		1
CRANDOM	1798279006.207426	post	CTRACE	1798279005.056917	1798279005.056917	UBEN	1798279006.207426	1
CBANS	1798279007.728105	post	CBANS	1798279007.728105	1798279007.728105	UBEN		1
\.


--
-- Data for Name: replies; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.replies (channel, ts, thread, question, job, withdrawn) FROM stdin;
CGENERAL	1798278999.665722	1798278999.265897	1798278999.265897	1	f
CGENERAL	1798279000.342259	1798278999.265897	1798278999.951708	2	f
DBEN	1798279000.836839	1798279000.680079	1798279000.680079	3	f
DBEN	1798279001.207706	1798279000.680079	1798279001.056612	4	f
DBEN	1798279001.698643	1798279001.508213	1798279001.508213	5	f
CFILES	1798279002.762751	1798279001.972523	1798279001.972523	6	f
CEDITS	1798279003.082133	1798279002.974496	1798279002.974496	7	f
CNOTES	1798279003.634167	1798279003.569542	1798279003.569542	9	f
CNOTES	1798279003.935044	1798279003.804104	1798279003.804104	10	f
CTRACE	1798279004.834629	1798279004.712485	1798279004.712485	16	f
CTRACE	1798279005.214613	1798279005.056917	1798279005.056917	17	f
CTRACE	1798279005.560482	1798279005.421510	1798279005.421510	18	f
CONWARD	1798279005.981478	1798279005.814805	1798279005.814805	19	f
CRANDOM	1798279006.353808	1798279006.207426	1798279006.207426	20	f
CTRIMS	1798279006.859767	1798279006.722089	1798279006.722089	21	f
CTRIMS	1798279007.236566	1798279006.722089	1798279007.092704	22	f
CBANS	1798279007.942637	1798279007.728105	1798279007.778766	27	f
CBANS	1798279008.826604	1798279008.632544	1798279008.664734	35	f
CPENDING	1798279009.355229	1798279009.258366	1798279009.258366	40	f
CAPPROVED	1798279009.680982	1798279009.489295	1798279009.489295	41	f
CUNCONFIRMED	1798279009.974842	1798279009.848330	1798279009.848330	42	f
CUNSCRUBBED	1798279010.235432	1798279010.158336	1798279010.158336	43	f
CUNREMOVED	1798279010.585615	1798279010.444172	1798279010.444172	44	f
CSTREAMING	1798279024.519519	1798279024.153564	1798279024.153564	47	f
CSETTLED	1798279024.998675	1798279024.708736	1798279024.708736	50	f
CFAILED	1798279025.336880	1798279025.070822	1798279025.070822	51	f
\.


--
-- Data for Name: usage; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.usage (channel, day, turns, input_tokens, output_tokens) FROM stdin;
CGENERAL	2026-12-26	2	383	8
DBEN	2026-12-26	3	345	3
CFILES	2026-12-26	1	1110	1
CEDITS	2026-12-26	1	99	1
CNOTES	2026-12-26	2	538	22
CTRACE	2026-12-26	3	365	3
CONWARD	2026-12-26	1	112	1
CRANDOM	2026-12-26	1	113	1
CTRIMS	2026-12-26	2	212	2
CBANS	2026-12-26	2	266	2
CPENDING	2026-12-26	0	100	10
CAPPROVED	2026-12-26	0	100	10
CUNCONFIRMED	2026-12-26	1	101	1
CUNSCRUBBED	2026-12-26	1	101	1
CUNREMOVED	2026-12-26	1	100	1
CSETTLED	2026-12-26	1	100	1
CFAILED	2026-12-26	0	0	0
\.


--
-- Name: audit_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.audit_id_seq', 19, true);


--
-- Name: inbox_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.inbox_id_seq', 62, true);


--
-- Name: notes_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.notes_id_seq', 2, true);


--
-- Name: procrastinate_events_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.procrastinate_events_id_seq', 91, true);


--
-- Name: procrastinate_jobs_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.procrastinate_jobs_id_seq', 47, true);


--
-- Name: procrastinate_periodic_defers_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.procrastinate_periodic_defers_id_seq', 1, false);


--
-- Name: procrastinate_workers_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.procrastinate_workers_id_seq', 2, true);


--
-- Name: alembic_version alembic_version_pkc; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);


--
-- Name: approvals approvals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);


--
-- Name: audit audit_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);


--
-- Name: bans bans_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.bans
    ADD CONSTRAINT bans_pkey PRIMARY KEY (channel, name);


--
-- Name: channels channels_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.channels
    ADD CONSTRAINT channels_pkey PRIMARY KEY (channel);


--
-- Name: checkpoint_blobs checkpoint_blobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.checkpoint_blobs
    ADD CONSTRAINT checkpoint_blobs_pkey PRIMARY KEY (thread_id, checkpoint_ns, channel, version);


--
-- Name: checkpoint_migrations checkpoint_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.checkpoint_migrations
    ADD CONSTRAINT checkpoint_migrations_pkey PRIMARY KEY (v);


--
-- Name: checkpoint_writes checkpoint_writes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.checkpoint_writes
    ADD CONSTRAINT checkpoint_writes_pkey PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx);


--
-- Name: checkpoints checkpoints_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id);


--
-- Name: conversations conversations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (channel, thread);


--
-- Name: edits edits_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.edits
    ADD CONSTRAINT edits_pkey PRIMARY KEY (channel, ts);


--
-- Name: feedback feedback_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.feedback
    ADD CONSTRAINT feedback_pkey PRIMARY KEY (channel, ts, person);


--
-- Name: inbox inbox_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (id);


--
-- Name: messages messages_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (channel, ts, kind);


--
-- Name: notes notes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (id);


--
-- Name: procrastinate_events procrastinate_events_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_pkey PRIMARY KEY (id);


--
-- Name: procrastinate_jobs procrastinate_jobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_pkey PRIMARY KEY (id);


--
-- Name: procrastinate_periodic_defers procrastinate_periodic_defers_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_pkey PRIMARY KEY (id);


--
-- Name: procrastinate_periodic_defers procrastinate_periodic_defers_unique; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_unique UNIQUE (task_name, periodic_id, defer_timestamp);


--
-- Name: procrastinate_workers procrastinate_workers_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_workers
    ADD CONSTRAINT procrastinate_workers_pkey PRIMARY KEY (id);


--
-- Name: prompts prompts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.prompts
    ADD CONSTRAINT prompts_pkey PRIMARY KEY (channel);


--
-- Name: reads reads_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.reads
    ADD CONSTRAINT reads_pkey PRIMARY KEY (channel, thread, source_kind, source_channel, source_id);


--
-- Name: replies replies_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.replies
    ADD CONSTRAINT replies_pkey PRIMARY KEY (channel, ts);


--
-- Name: usage usage_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (channel, day);


--
-- Name: approvals_state; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX approvals_state ON public.approvals USING btree (state, expires_at);


--
-- Name: approvals_thread; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX approvals_thread ON public.approvals USING btree (channel, thread);


--
-- Name: audit_channel; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX audit_channel ON public.audit USING btree (channel, id);


--
-- Name: channels_trim_due; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX channels_trim_due ON public.channels USING btree (trim_due);


--
-- Name: checkpoint_blobs_thread_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX checkpoint_blobs_thread_id_idx ON public.checkpoint_blobs USING btree (thread_id);


--
-- Name: checkpoint_writes_thread_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX checkpoint_writes_thread_id_idx ON public.checkpoint_writes USING btree (thread_id);


--
-- Name: checkpoints_thread_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX checkpoints_thread_id_idx ON public.checkpoints USING btree (thread_id);


--
-- Name: conversations_checked; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX conversations_checked ON public.conversations USING btree (engaged, checked_at);


--
-- Name: conversations_dirty; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX conversations_dirty ON public.conversations USING btree (dirty);


--
-- Name: conversations_running; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX conversations_running ON public.conversations USING btree (running);


--
-- Name: idx_procrastinate_jobs_worker_not_null; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX idx_procrastinate_jobs_worker_not_null ON public.procrastinate_jobs USING btree (worker_id) WHERE ((worker_id IS NOT NULL) AND (status = 'doing'::public.procrastinate_job_status));


--
-- Name: idx_procrastinate_workers_last_heartbeat; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX idx_procrastinate_workers_last_heartbeat ON public.procrastinate_workers USING btree (last_heartbeat);


--
-- Name: inbox_lane; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX inbox_lane ON public.inbox USING btree (lane, at);


--
-- Name: messages_author; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX messages_author ON public.messages USING btree (author, at);


--
-- Name: messages_channel; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX messages_channel ON public.messages USING btree (channel, state, at);


--
-- Name: messages_thread; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX messages_thread ON public.messages USING btree (channel, thread, state, at);


--
-- Name: notes_channel; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX notes_channel ON public.notes USING btree (channel, at);


--
-- Name: procrastinate_events_job_id_fkey_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX procrastinate_events_job_id_fkey_v1 ON public.procrastinate_events USING btree (job_id);


--
-- Name: procrastinate_jobs_id_lock_idx_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX procrastinate_jobs_id_lock_idx_v1 ON public.procrastinate_jobs USING btree (id, lock) WHERE (status = ANY (ARRAY['todo'::public.procrastinate_job_status, 'doing'::public.procrastinate_job_status]));


--
-- Name: procrastinate_jobs_lock_idx_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX procrastinate_jobs_lock_idx_v1 ON public.procrastinate_jobs USING btree (lock) WHERE (status = 'doing'::public.procrastinate_job_status);


--
-- Name: procrastinate_jobs_priority_idx_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX procrastinate_jobs_priority_idx_v1 ON public.procrastinate_jobs USING btree (priority DESC, id) WHERE (status = 'todo'::public.procrastinate_job_status);


--
-- Name: procrastinate_jobs_queue_name_idx_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX procrastinate_jobs_queue_name_idx_v1 ON public.procrastinate_jobs USING btree (queue_name);


--
-- Name: procrastinate_jobs_queueing_lock_idx_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX procrastinate_jobs_queueing_lock_idx_v1 ON public.procrastinate_jobs USING btree (queueing_lock) WHERE (status = 'todo'::public.procrastinate_job_status);


--
-- Name: procrastinate_periodic_defers_job_id_fkey_v1; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX procrastinate_periodic_defers_job_id_fkey_v1 ON public.procrastinate_periodic_defers USING btree (job_id);


--
-- Name: reads_source; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX reads_source ON public.reads USING btree (source_channel, source_id);


--
-- Name: reads_source_author; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX reads_source_author ON public.reads USING btree (source_author);


--
-- Name: reads_source_thread; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX reads_source_thread ON public.reads USING btree (source_channel, source_thread);


--
-- Name: replies_question; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX replies_question ON public.replies USING btree (channel, thread, question);


--
-- Name: procrastinate_jobs procrastinate_jobs_notify_queue_job_aborted_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_jobs_notify_queue_job_aborted_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN (((old.abort_requested = false) AND (new.abort_requested = true) AND (new.status = 'doing'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_notify_queue_abort_job_v1();


--
-- Name: procrastinate_jobs procrastinate_jobs_notify_queue_job_inserted_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_jobs_notify_queue_job_inserted_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_notify_queue_job_inserted_v1();


--
-- Name: procrastinate_jobs procrastinate_trigger_abort_requested_events_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_trigger_abort_requested_events_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.abort_requested = true)) EXECUTE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1();


--
-- Name: procrastinate_jobs procrastinate_trigger_delete_jobs_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_trigger_delete_jobs_v1 BEFORE DELETE ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_unlink_periodic_defers_v1();


--
-- Name: procrastinate_jobs procrastinate_trigger_scheduled_events_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_trigger_scheduled_events_v1 AFTER INSERT OR UPDATE ON public.procrastinate_jobs FOR EACH ROW WHEN (((new.scheduled_at IS NOT NULL) AND (new.status = 'todo'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1();


--
-- Name: procrastinate_jobs procrastinate_trigger_status_events_insert_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_trigger_status_events_insert_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1();


--
-- Name: procrastinate_jobs procrastinate_trigger_status_events_update_v1; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER procrastinate_trigger_status_events_update_v1 AFTER UPDATE OF status ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_update_v1();


--
-- Name: procrastinate_events procrastinate_events_job_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id) ON DELETE CASCADE;


--
-- Name: procrastinate_jobs procrastinate_jobs_worker_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_worker_id_fkey FOREIGN KEY (worker_id) REFERENCES public.procrastinate_workers(id) ON DELETE SET NULL;


--
-- Name: procrastinate_periodic_defers procrastinate_periodic_defers_job_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id);


--
-- PostgreSQL database dump complete
--


